package limits_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func member(object, name string) string {
	GinkgoHelper()
	var members map[string]string
	Expect(json.Unmarshal([]byte(object), &members)).To(Succeed())
	return members[name]
}

func passOfKim() string {
	GinkgoHelper()
	Expect(call("PUT subscribers/kim", "{}")).To(beTaken())
	return member(call("POST subscribers/kim/token", "{}").Body, "token")
}

// spaces has no end, and counts what was read of it.
type spaces struct{ read atomic.Int64 }

func (s *spaces) Read(buffer []byte) (int, error) {
	for i := range buffer {
		buffer[i] = ' '
	}
	s.read.Add(int64(len(buffer)))
	return len(buffer), nil
}

// soon is what the sockets on the way may hold of a stream that was cut off at a limit.
const soon = 64 * mib

// expectBodyEdge pads a body that is right to the limit, past it, and with a gigabyte that has no stated length.
func expectBodyEdge(method, url, bearer string, limit int, body string) {
	GinkgoHelper()
	padded := body + strings.Repeat(" ", limit-len(body))
	Expect(mustFetch(method, url, bearer, padded)).To(beTaken())
	Expect(mustFetch(method, url, bearer, padded+" ")).To(beRefused(http.StatusRequestEntityTooLarge, ""))

	endless := &spaces{}
	// The operator may hang up before its answer is read.
	if answer, err := fetch(method, url, bearer, io.LimitReader(endless, 1<<30)); err == nil {
		Expect(answer).To(beRefused(http.StatusRequestEntityTooLarge, ""))
	}
	Expect(endless.read.Load()).To(BeNumerically("<", soon))
}

var _ = Describe("A body", func() {
	DescribeTable("over REST",
		func(method, path string, limit int, body string) {
			expectBodyEdge(method, rest(path), token, limit, body)
		},
		EntryDescription("%[1]s %[2]s"),
		Entry(nil, "POST", "messages", mib, fmt.Sprintf(ownText, `"body": "a"`)),
		Entry(nil, "POST", "batches", 8*mib, later+`"template": "t", "entries": "{\"to\": \"kim@example.com\"}"}`),
		Entry(nil, "POST", "notifications", mib, fmt.Sprintf(event, `"to": {"topic": "a"}`)),
		Entry(nil, "PUT", "subscribers/lee", mib, "{}"),
		Entry(nil, "POST", "subscribers", 4*mib, `{"items": [{"id": "lee"}]}`),
	)

	It("of a report", func() {
		reporter := harness.NewReceiver()
		team.AddProvider("reporting", fmt.Sprintf("channels: [chat], webhook: {url: %q, reports: true}", reporter.URL))
		team.Add("Message", newName(), "channel: chat, to: general, provider: reporting, content: {body: Hello}")
		Eventually(reporter.Count).Should(Equal(1))
		expectBodyEdge(http.MethodPost, reporter.Arrivals()[0].ReportURL, "", 2*mib, `{"status": "delivered"}`)
	})

	It("of a receipt", func() {
		Expect(fateOf(`{"channel": "push", "to": "device"}`)).To(HaveExactElements(harness.BeAccepted()))
		push := receiver.Arrivals()[receiver.Count()-1]
		url := member(string(push.Content.Data.Raw), "receiptURL")
		expectBodyEdge(http.MethodPost, url, "", 4*kib, `{"event": "opened"}`)
		for _, field := range []string{"action", "deviceType", "osVersion", "appVersion"} {
			receipt := func(n int) string { return fmt.Sprintf(`{"event": "opened", %q: %q}`, field, strings.Repeat("가", n)) }
			Expect(mustFetch(http.MethodPost, url, "", receipt(64))).To(beTaken())
			Expect(mustFetch(http.MethodPost, url, "", receipt(65))).To(beRefused(http.StatusBadRequest, field))
		}
	})

	It("of a person's preferences", func() {
		expectBodyEdge(http.MethodPut, operator.PublicURL+"/preferences", passOfKim(), 256*kib, `{"timezone": "Asia/Seoul"}`)
	})

	It("of a vendor's reply is read no further than is needed", func() {
		endless := &spaces{}
		vendor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.Copy(w, io.MultiReader(strings.NewReader(strings.Repeat("no ", mib)), io.LimitReader(endless, 1<<30)))
		}))
		DeferCleanup(vendor.Close)
		team.AddProvider("verbose", fmt.Sprintf("channels: [alimtalk], webhook: {url: %q}", vendor.URL))
		fate := fateOf(`{"channel": "alimtalk", "to": "+821012345678"}`)[0]
		Expect(fate).To(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonRejected))
		Expect(len(fate.Message)).To(BeNumerically("<", 400))
		Expect(endless.read.Load()).To(BeNumerically("<", soon))
	})
})

var _ = It("A request's headers are read up to 64 KiB", func() {
	for _, url := range []string{rest("messages"), operator.PublicURL + "/inbox"} {
		Expect(mustFetch(http.MethodGet, url, strings.Repeat("a", 63*kib), "")).To(HaveField("Status", http.StatusUnauthorized))
		// Go's server has a few kilobytes of slack.
		Expect(mustFetch(http.MethodGet, url, strings.Repeat("a", 80*kib), "")).To(HaveField("Status", http.StatusRequestHeaderFieldsTooLarge))
	}
})
