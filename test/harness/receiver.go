package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Arrival is one request from the webhook provider.
type Arrival struct {
	ID        string           `json:"id"`
	Channel   v1alpha1.Channel `json:"channel"`
	To        string           `json:"to"`
	Attempt   int              `json:"attempt"`
	Content   v1alpha1.Content `json:"content"`
	ReportURL string           `json:"reportURL"`
	// MailHeaders are those of marketing email.
	MailHeaders map[string]string `json:"headers"`

	Header http.Header `json:"-"`
	At     time.Time   `json:"-"`
	// Abandoned is closed when the operator stops waiting for the answer.
	Abandoned <-chan struct{} `json:"-"`
}

// Receiver is the far end of a webhook provider, and the independent count of what was sent.
type Receiver struct {
	URL string

	mu       sync.Mutex
	arrivals []Arrival
	answer   func(Arrival) int
}

// NewReceiver accepts everything until it is told otherwise.
func NewReceiver() *Receiver {
	receiver := &Receiver{}
	server := httptest.NewServer(http.HandlerFunc(receiver.serve))
	DeferCleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	receiver.URL = server.URL
	return receiver
}

func (r *Receiver) serve(w http.ResponseWriter, request *http.Request) {
	defer GinkgoRecover()
	arrival := Arrival{Header: request.Header, At: time.Now(), Abandoned: request.Context().Done()}
	if err := json.NewDecoder(request.Body).Decode(&arrival); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	r.arrivals = append(r.arrivals, arrival)
	number, answer := len(r.arrivals), r.answer
	r.mu.Unlock()
	if answer != nil {
		w.WriteHeader(answer(arrival))
	}
	fmt.Fprintf(w, `{"id": "vendor-%d"}`, number)
}

// Answer sets what decides each request's status. It may block.
func (r *Receiver) Answer(answer func(Arrival) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// AnswerAll gives every request one status.
func (r *Receiver) AnswerAll(status int) { r.Answer(func(Arrival) int { return status }) }

// Delay accepts every request after a while.
func (r *Receiver) Delay(delay time.Duration) {
	r.Answer(func(Arrival) int {
		time.Sleep(delay)
		return http.StatusOK
	})
}

// HoldAfter accepts so many requests in all, and keeps each later one until release is called.
func (r *Receiver) HoldAfter(count int) (release func()) {
	released := make(chan struct{})
	r.Answer(func(arrival Arrival) int {
		if r.Count() > count {
			select {
			case <-released:
			case <-arrival.Abandoned:
			}
		}
		return http.StatusOK
	})
	return sync.OnceFunc(func() { close(released) })
}

// Arrivals lists every request, in order, however it was answered.
func (r *Receiver) Arrivals() []Arrival {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.arrivals)
}

// Count is the number of requests.
func (r *Receiver) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.arrivals)
}

// IDs lists the id of every request, in order.
func (r *Receiver) IDs() []string {
	var ids []string
	for _, arrival := range r.Arrivals() {
		ids = append(ids, arrival.ID)
	}
	return ids
}

// Times counts the requests for each id.
func (r *Receiver) Times() map[string]int {
	times := map[string]int{}
	for _, id := range r.IDs() {
		times[id]++
	}
	return times
}

// Provider is the spec of a provider that sends email, SMS and Alimtalk here.
func (r *Receiver) Provider() string {
	return fmt.Sprintf("channels: [email, sms, alimtalk], webhook: {url: %q}", r.URL)
}

// ReportingProvider is Provider with reports.
func (r *Receiver) ReportingProvider() string {
	return fmt.Sprintf("channels: [email, sms, alimtalk], webhook: {url: %q, reports: true}", r.URL)
}
