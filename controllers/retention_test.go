package controllers

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "controllers")
}

type emptyArchive struct{}

func (emptyArchive) Holds(client.Object) bool { return false }

var _ = DescribeTable("A finished batch stays", func(change func(*Retention, *v1alpha1.MessageBatch), want time.Duration) {
	retention, batch := &Retention{Archive: emptyArchive{}}, &v1alpha1.MessageBatch{}
	batch.Name = "group-kq3v7w2m5xz4a6bncdef"
	change(retention, batch)
	Expect(retention.stayOf(batch)).To(Equal(want))
},
	Entry("a minute if it is a group that went well", func(*Retention, *v1alpha1.MessageBatch) {}, time.Minute),
	Entry("a day if something failed", func(_ *Retention, b *v1alpha1.MessageBatch) { b.Status.Failed = 1 }, 24*time.Hour),
	Entry("a day if a user named it", func(_ *Retention, b *v1alpha1.MessageBatch) { b.Name = "group-newsletter" }, 24*time.Hour),
	Entry("a day without an archive", func(r *Retention, _ *v1alpha1.MessageBatch) { r.Archive = nil }, 24*time.Hour),
	Entry("as long as its callers ask", func(_ *Retention, b *v1alpha1.MessageBatch) {
		b.Spec.TTLAfterFinished = v1alpha1.NewDuration(time.Hour)
	}, time.Hour),
)
