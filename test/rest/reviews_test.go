package rest_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/reporter"
	"github.com/pabal-dev/pabal/internal/restapi"
	"github.com/pabal-dev/pabal/internal/sender"
	"github.com/pabal-dev/pabal/internal/store"
)

var _ = Describe("The operator's own requests", func() {
	var api caller
	var log *gbytes.Buffer

	// serve runs the API with something in the way of its requests to the real API server.
	serve := func(meddle func(*http.Request, http.RoundTripper) (*http.Response, error)) {
		config := rest.CopyConfig(cluster.Config)
		config.Wrap(func(server http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) { return meddle(request, server) })
		})
		guard, err := restapi.NewGuard(config, false)
		Expect(err).NotTo(HaveOccurred())
		objects, err := store.New(config, store.NewBudget(store.DefaultBudget, clock.RealClock{}), logr.Discard())
		Expect(err).NotTo(HaveOccurred())
		log = gbytes.NewBuffer()
		handler, err := (&restapi.Server{
			Guard: guard, Collector: collector.New(objects, nil, sender.New(sender.Options{})), Reporter: &reporter.Reporter{Store: objects},
			Loaded: func(context.Context) error { return nil }, Log: logr.FromSlogHandler(slog.NewTextHandler(log, nil)),
		}).Handler()
		Expect(err).NotTo(HaveOccurred())
		server := httptest.NewServer(handler)
		DeferCleanup(server.Close)
		tenant := cluster.NewTenant()
		tenant.Add("Message", "order", `channel: email, to: kim@example.com, content: {body: Hello}`)
		api = caller{server.URL, tenant.Namespace, tenant.Token("pabal-admin")}
	}

	DescribeTable("pass on a 403 only if it is about what the caller asked to change", func(method, suffix string, status int) {
		serve(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if request.Method == method && strings.HasSuffix(request.URL.Path, suffix) {
				return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
			}
			return server.RoundTrip(request)
		})
		Expect(api.cancel("order")).To(beProblem(status, ""))
		Expect(strings.Contains(string(log.Contents()), "Could not answer")).To(Equal(status == http.StatusServiceUnavailable))
	},
		Entry("a token review", http.MethodPost, "tokenreviews", http.StatusServiceUnavailable),
		Entry("an access review", http.MethodPost, "subjectaccessreviews", http.StatusServiceUnavailable),
		Entry("a read", http.MethodGet, "order", http.StatusServiceUnavailable),
		Entry("the patch", http.MethodPatch, "order", http.StatusForbidden),
	)

	DescribeTable("outlast a 403 from an API server that is starting", func(words string) {
		var forbidden atomic.Bool
		serve(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if request.Method != http.MethodPost || !strings.HasSuffix(request.URL.Path, "/messages") || forbidden.Swap(true) {
				return server.RoundTrip(request)
			}
			return &http.Response{
				StatusCode: http.StatusForbidden, Header: http.Header{"Content-Type": {"application/json"}},
				Body: io.NopCloser(strings.NewReader(fmt.Sprintf(
					`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Forbidden", "code": 403, "message": %q}`, "messages.pabal.dev is forbidden: "+words))),
			}, nil
		})
		Expect(api.post("messages", `{"channel": "email", "to": "kim@example.com", "content": {"body": "Hello"}}`).Status).To(Equal(http.StatusAccepted))
		Expect(forbidden.Load()).To(BeTrue())
	},
		Entry("with no roles yet", `User "system:serviceaccount:pabal-system:pabal-operator" cannot create resource "messages" in API group "pabal.dev" in the namespace "shop"`),
		Entry("with no admission rules yet", "not yet ready to handle request"),
	)

	DescribeTable("deny a caller only on the word of an API server that is ready", func(readyz, status int) {
		serve(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if request.URL.Path == "/readyz" {
				return &http.Response{StatusCode: readyz, Body: http.NoBody}, nil
			}
			return server.RoundTrip(request)
		})
		Expect(api.with(cluster.NewTenant().Token("pabal-admin")).get("messages")).To(beProblem(status, ""))
		Expect(api.get("messages").Status).To(Equal(http.StatusOK))
	},
		Entry("ready", http.StatusOK, http.StatusForbidden),
		Entry("starting", http.StatusInternalServerError, http.StatusServiceUnavailable),
		Entry("it will not say", http.StatusForbidden, http.StatusForbidden),
	)

	It("are few in a flood of bad tokens, which keeps out no known caller", func() {
		const flood, lane = 30, 8
		var flooding atomic.Bool
		var held, refused atomic.Int32
		release := make(chan struct{})
		serve(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
			if flooding.Load() {
				held.Add(1)
				<-release
			}
			return server.RoundTrip(request)
		})
		Expect(api.get("messages").Status).To(Equal(http.StatusOK))
		flooding.Store(true)
		replies := make(chan []reply, 1)
		go func() {
			replies <- together(flood, func(n int) reply {
				defer refused.Add(1)
				return api.with(fmt.Sprint("bad-", n)).get("messages")
			})
		}()
		defer func() {
			close(release)
			Eventually(replies).Should(Receive(ContainElement(SatisfyAll(beProblem(http.StatusServiceUnavailable, "too many callers"), askToWait()))))
		}()
		Eventually(refused.Load).Should(BeEquivalentTo(flood - lane))
		Expect(held.Load()).To(BeEquivalentTo(lane))

		flooding.Store(false)
		// The caller's answer expires meanwhile, while the bad tokens still fill their lane.
		Consistently(api.get, 9*time.Second, time.Second).WithArguments("messages").Should(HaveField("Status", http.StatusOK))
		Expect(log.Contents()).To(BeEmpty())
	})
})
