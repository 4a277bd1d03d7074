package rest_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/sender"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

var _ = Describe("The collector's writes", func() {
	var tenant *harness.Tenant
	var intake *collector.Collector
	var creates atomic.Int32
	var history *archive.Archive
	BeforeEach(func() { history = nil })

	// meddle puts something in the way of each create, numbered from 1, to the real API server.
	meddle := func(create func(n int32, request *http.Request, server http.RoundTripper) (*http.Response, error)) {
		tenant = cluster.NewTenant()
		creates.Store(0)
		config := rest.CopyConfig(cluster.Config)
		config.Wrap(func(server http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				if request.Method != http.MethodPost {
					return server.RoundTrip(request)
				}
				return create(creates.Add(1), request, server)
			})
		})
		objects, err := store.New(config, store.NewBudget(store.DefaultBudget, clock.RealClock{}), logr.Discard())
		Expect(err).NotTo(HaveOccurred())
		intake = collector.New(objects, history, sender.New(sender.Options{}))
	}
	slowly := func(_ int32, request *http.Request, server http.RoundTripper) (*http.Response, error) {
		time.Sleep(300 * time.Millisecond)
		return server.RoundTrip(request)
	}
	trySend := func(ctx context.Context, text string) (string, error) {
		spec, err := collector.Decode[v1alpha1.MessageSpec]([]byte(text))
		Expect(err).NotTo(HaveOccurred())
		return intake.Send(ctx, tenant.Namespace, spec)
	}
	send := func(text string) string {
		id, err := trySend(context.Background(), text)
		Expect(err).NotTo(HaveOccurred())
		return id
	}

	It("stores together only what may share a batch, and keeps batches small", func() {
		meddle(slowly)
		kinds := []string{`"sensitive": false`, `"sensitive": true`, `"ttlAfterFinished": "1h"`, `"ttlAfterFinished": "0s"`, `"priority": "critical"`, nextYears}
		padding := fmt.Sprintf(`"variables": {"a": %q}`, strings.Repeat("a", 2000))
		ids := together(40*len(kinds), func(n int) string {
			return send(email(user(n), kinds[n%len(kinds)], padding, fmt.Sprintf(`"category": "%d"`, n%len(kinds))))
		})

		messages, batches := stored(tenant)
		Expect(len(messages) + len(batches)).To(BeNumerically("<", len(ids)/4))
		total := len(messages)
		for _, group := range batches {
			entries := content.BatchEntries(&group.Spec)
			total += len(entries)
			Expect(len(entries) * len(padding)).To(BeNumerically("<=", 32<<10))
			for i, entry := range entries {
				var n int
				Expect(fmt.Sscanf(entry.To, "user%d@", &n)).To(Equal(1))
				alone, err := content.DecodeSpec([]byte(email(user(n), kinds[n%len(kinds)])))
				Expect(cmp.Or(err, entry.Err)).To(Succeed())
				Expect(ids[n]).To(Equal(fmt.Sprint(group.Name, ":", i)))
				Expect(entry.Category).To(Equal(entries[0].Category))
				Expect(group.Spec.DeliverySpec).To(Equal(v1alpha1.DeliverySpec{Sensitive: alone.Sensitive, TTLAfterFinished: alone.TTLAfterFinished, Priority: alone.Priority}))
			}
		}
		Expect(total).To(Equal(len(ids)))
	})

	It("keeps a critical message from waiting, and drops a request whose caller has left", func(ctx context.Context) {
		release := make(chan struct{})
		meddle(func(n int32, request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if n == 1 {
				<-release
			}
			return server.RoundTrip(request)
		})
		stuck := make(chan []string, 1)
		go func() { stuck <- together(1, func(int) string { return send(email(user(0))) }) }()
		Eventually(creates.Load).Should(BeEquivalentTo(1))

		send(email(user(1), `"priority": "critical"`))
		impatient, giveUp := context.WithTimeout(ctx, 20*time.Millisecond)
		defer giveUp()
		Expect(trySend(impatient, email(user(2)))).Error().To(MatchError(context.DeadlineExceeded))
		Expect(stuck).To(BeEmpty())
		close(release)
		Eventually(stuck).Should(Receive())
		send(email(user(3)))

		messages, batches := stored(tenant)
		Expect(messages).To(SatisfyAll(HaveLen(3), Not(ContainElement(HaveField("Spec.To", user(2))))))
		Expect(batches).To(BeEmpty())
	})

	DescribeTable("stores once though the connection breaks", func(afterStoring bool, expectedCreates int) {
		meddle(func(n int32, request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if n > 1 {
				return server.RoundTrip(request)
			}
			if afterStoring {
				Expect(server.RoundTrip(request)).To(HaveHTTPStatus(http.StatusCreated))
			}
			return nil, io.ErrUnexpectedEOF
		})
		id := send(email(user(0)))

		messages, _ := stored(tenant)
		Expect(messages).To(ConsistOf(HaveField("Name", id)))
		Expect(creates.Load()).To(BeEquivalentTo(expectedCreates))
	},
		Entry("before the request arrives", false, 2),
		Entry("before the reply arrives", true, 1),
	)

	It("cancels what it has stored for a request that then gets 409", func(ctx context.Context) {
		history = archive.New(postgres.NewDatabase().Open(), archive.Options{})
		const key = `"idempotencyKey": "order"`
		meddle(func(n int32, request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if n == 1 {
				together(1, func(int) string { return send(email(user(0), key)) })
			}
			return server.RoundTrip(request)
		})

		Expect(trySend(ctx, email(user(1), key, nextYears))).Error().To(MatchError(collector.ErrKeyReused))
		messages, _ := stored(tenant)
		Expect(messages).To(ConsistOf(
			SatisfyAll(HaveField("Spec.To", user(0)), HaveField("Spec.Cancel", false)),
			SatisfyAll(HaveField("Spec.To", user(1)), HaveField("Spec.Cancel", true)),
		))
	})

	It("does not repeat a create whose object may have been sent and deleted", func(ctx context.Context) {
		meddle(func(int32, *http.Request, http.RoundTripper) (*http.Response, error) { return nil, io.ErrUnexpectedEOF })
		Expect(trySend(ctx, email(user(0), `"ttlAfterFinished": "0s"`))).Error().To(MatchError(collector.ErrUnconfirmed))
		Expect(creates.Load()).To(BeEquivalentTo(1))
	})

	It("stores messages one by one where batches are refused, and a bad one fails alone", func(ctx context.Context) {
		var refused atomic.Int32
		meddle(func(n int32, request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if strings.HasSuffix(request.URL.Path, "/messagebatches") {
				refused.Add(1)
				return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
			}
			return slowly(n, request, server)
		})
		// Only the CRD knows that a button's type is in capitals.
		const bad = `{"channel": "alimtalk", "to": "1", "content": {"alimtalk": {"buttons": [{"name": "Go", "type": "wl"}]}}}`
		errs := together(10, func(n int) error {
			_, err := trySend(ctx, map[bool]string{true: bad, false: email(user(n))}[n == 9])
			return err
		})

		Expect(refused.Load()).NotTo(BeZero())
		Expect(errs[:9]).To(HaveEach(Succeed()))
		Expect(errs[9]).To(SatisfyAll(BeAssignableToTypeOf(&collector.RefusedError{}), MatchError(ContainSubstring("buttons[0].type"))))
		awaitDeletion(tenant, 9)
	})
})

var _ = It("does not take a user's batch for a group", func() {
	Expect(collector.IsGroup("group-kq3v7w2m5xz4a6bncdef")).To(BeTrue())
	Expect(collector.IsGroup("group-newsletter-2027-0301")).To(BeFalse())
})
