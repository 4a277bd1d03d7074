package overload_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

// caller is a namespace that sends through REST.
type caller struct {
	*harness.Tenant
	url, token string
	priority   v1alpha1.Priority
	client     *http.Client
	sent       atomic.Int64

	mu sync.Mutex
	// answers counts each status.
	answers           map[int]int
	withoutRetryAfter int
	// accepted counts deliveries.
	accepted int
	firstID  string
}

func newCaller(tenant *harness.Tenant, operator *harness.Operator, priority v1alpha1.Priority) *caller {
	return &caller{
		Tenant: tenant, url: operator.APIURL + "/v1/namespaces/" + tenant.Namespace, token: tenant.Token("pabal-sender"),
		priority: priority, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}, answers: map[int]int{},
	}
}

// flood asks again as soon as it is accepted, and after a refusal far sooner than Retry-After says.
func (c *caller) flood(ctx context.Context, send func() (accepted bool)) {
	defer GinkgoRecover()
	for ctx.Err() == nil {
		if !send() {
			time.Sleep(impatience)
		}
	}
}

// send posts a short email with a link of its own. Its subject is its priority and the time.
func (c *caller) send() bool {
	return c.post("/messages", 1, fmt.Sprintf(
		`{"channel": "email", "to": "user%d@example.com", "priority": %q, "content": {"subject": "%[2]s %[3]s", "body": "Your order has shipped. Follow it at https://shop.example.com/orders/%s"}}`,
		c.sent.Add(1), c.priority, time.Since(began), rand.Text()))
}

// sendBatch posts a full batch, in which each recipient has a random code.
func (c *caller) sendBatch() bool {
	var entries strings.Builder
	for range v1alpha1.MaxBatchEntries {
		fmt.Fprintf(&entries, `{\"to\": \"user%d@example.com\", \"variables\": {\"code\": \"%08x\"}}\n`, c.sent.Add(1), mathrand.Uint32())
	}
	return c.post("/batches", v1alpha1.MaxBatchEntries, `{"channel": "email", "template": "coupon", "entries": "`+entries.String()+`"}`)
}

func (c *caller) post(path string, deliveries int, body string) (accepted bool) {
	response, text := c.do(http.MethodPost, c.url+path, body)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers[response.status]++
	if response.status == http.StatusTooManyRequests && response.retryAfter == "" {
		c.withoutRetryAfter++
	}
	if response.status != http.StatusAccepted {
		return false
	}
	if c.accepted += deliveries; c.firstID == "" {
		var answer struct{ ID string }
		Expect(json.Unmarshal(text, &answer)).To(Succeed())
		c.firstID = answer.ID
	}
	return true
}

// began is what the times in subjects count from.
var began = time.Now()

type reply struct {
	status     int
	retryAfter string
}

func (c *caller) do(method, url, body string) (reply, []byte) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.client.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return reply{response.StatusCode, response.Header.Get("Retry-After")}, text
}

func (c *caller) lookUp(id string) (found v1alpha1.Delivery) {
	response, text := c.do(http.MethodGet, c.url+"/messages/"+id, "")
	Expect(response.status).To(Equal(http.StatusOK), string(text))
	Expect(json.Unmarshal(text, &found)).To(Succeed())
	return found
}

// getFirst asks the cluster for the object of the first message that was accepted.
func (c *caller) getFirst() error {
	id, err := delivery.ParseID(c.firstID)
	Expect(err).NotTo(HaveOccurred())
	key := store.KeyFor(c.Namespace, id)
	return c.Get(context.Background(), key.ObjectKey, key.Kind.New())
}

func (c *caller) deliveries() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.accepted
}

func (c *caller) count(status int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers[status]
}

// vendor takes everything at once, and keeps little of it: a run sends millions.
type vendor struct {
	url    string
	normal atomic.Int64

	mu     sync.Mutex
	hashes []uint64
	delays []time.Duration
}

func startVendor() *vendor {
	v, seed := &vendor{}, maphash.MakeSeed()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		defer GinkgoRecover()
		var arrival harness.Arrival
		Expect(json.NewDecoder(request.Body).Decode(&arrival)).To(Succeed())
		v.mu.Lock()
		defer v.mu.Unlock()
		v.hashes = append(v.hashes, maphash.String(seed, arrival.To+arrival.Content.Body))
		if when, critical := strings.CutPrefix(arrival.Content.Subject, string(v1alpha1.PriorityCritical)+" "); critical {
			sent, err := time.ParseDuration(when)
			Expect(err).NotTo(HaveOccurred())
			v.delays = append(v.delays, (time.Since(began) - sent).Round(time.Millisecond))
		} else {
			v.normal.Add(1)
		}
	}))
	DeferCleanup(server.Close)
	v.url = server.URL
	return v
}

func (v *vendor) criticalDelays() []time.Duration {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.delays)
}

func (v *vendor) repeats() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return len(v.hashes) - len(slices.Compact(slices.Sorted(slices.Values(v.hashes))))
}
