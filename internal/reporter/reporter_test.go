package reporter_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/reporter"
	"github.com/pabal-dev/pabal/internal/store"
)

func TestReporter(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "reporter")
}

var _ = Describe("A search by subscriber", func() {
	var answers *reporter.Reporter
	ago := func(minutes int) time.Time {
		return time.Now().Truncate(time.Second).Add(-time.Duration(minutes) * time.Minute)
	}
	newBatch := func(name string, age int, subscriber, entries string) *v1alpha1.MessageBatch {
		batch := &v1alpha1.MessageBatch{ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Name: name, UID: types.UID(uuid.NewString()), ResourceVersion: "1", CreationTimestamp: metav1.NewTime(ago(age)),
		}}
		batch.Spec.Channel, batch.Spec.Subscriber, batch.Spec.EntriesGzip = v1alpha1.ChannelEmail, subscriber, content.Compress([]byte(entries))
		return batch
	}
	pages := func(filter v1alpha1.HistoryFilter) (ids []string) {
		GinkgoHelper()
		for {
			page, err := answers.Search(context.Background(), "team", filter)
			Expect(err).NotTo(HaveOccurred())
			for _, item := range page.Items {
				ids = append(ids, item.ID)
			}
			if filter.After = page.Next; page.Next == "" {
				return ids
			}
		}
	}

	BeforeEach(func() {
		// The store never runs, so it calls no API server.
		objects, err := store.New(&rest.Config{}, store.NewBudget(store.DefaultBudget, clock.RealClock{}), GinkgoLogr)
		Expect(err).NotTo(HaveOccurred())
		objects.Observe(newBatch("plain", 2, "", `{"subscriber": "u1"}`+"\n"+`{"subscriber": "u10", "variables": {"actor": "u1"}}`))
		objects.Observe(newBatch("escaped", 4, "", `{"subscriber": "\u00751"}`))
		objects.Observe(newBatch("default", 6, "u1", `{}`+"\n"+`{"subscriber": "u2"}`))
		// Unpacking this one would fail the search.
		others := newBatch("others", 3, "", `{"subscriber": "u11", "variables": {"text": "a\nb"}}`)
		others.Status.Records = "damaged"
		objects.Observe(others)

		var held []archive.Row
		for _, age := range []int{1, 5, 7} {
			held = append(held, archive.Row{
				Position: archive.Position{Created: ago(age).Add(time.Millisecond), UID: uuid.New()},
				Delivery: v1alpha1.Delivery{ID: fmt.Sprint("held", age), Channel: v1alpha1.ChannelPush, DeliveryStatus: v1alpha1.DeliveryStatus{Phase: v1alpha1.PhasePending}},
			})
		}
		answers = &reporter.Reporter{Store: objects, Held: func(context.Context, string, string) ([]archive.Row, error) { return held, nil }}
	})

	It("pages through what is live and what is held, and unpacks no batch of others", func() {
		for limit := range int32(8) {
			Expect(pages(v1alpha1.HistoryFilter{Subscriber: "u1", Limit: limit})).To(HaveExactElements("held1", "plain:0", "escaped:0", "held5", "default:0", "held7"))
		}
		Expect(answers.Search(context.Background(), "team", v1alpha1.HistoryFilter{Subscriber: "u11"})).Error().To(HaveOccurred())
	})

	It("applies the other filters to what is held", func() {
		since := v1alpha1.NewTime(ago(6))
		Expect(pages(v1alpha1.HistoryFilter{Subscriber: "u1", Channel: v1alpha1.ChannelPush, Since: since})).To(HaveExactElements("held1", "held5"))
		Expect(pages(v1alpha1.HistoryFilter{Subscriber: "u1", Phase: v1alpha1.PhaseSent})).To(BeEmpty())
	})

	It("gives no answer that lacks what is held", func(ctx context.Context) {
		answers.Held = func(context.Context, string, string) ([]archive.Row, error) { return nil, postgres.ErrUnavailable }
		Expect(answers.Search(ctx, "team", v1alpha1.HistoryFilter{Subscriber: "u1"})).Error().To(MatchError(reporter.ErrIncomplete))
	})
})
