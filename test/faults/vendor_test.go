package faults_test

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// The vendor's reply is final on one channel. On the other a report decides.
const (
	plainChannel     = v1alpha1.ChannelEmail
	reportingChannel = v1alpha1.ChannelWebhook
)

// conduct is what the vendor does with a request.
type conduct int32

const (
	accept conduct = iota
	throttle
	fail
	// hang never answers, and takes every other message all the same.
	hang
	loseReply
	conducts
)

// vendor is the far end of both providers. Its ledger owes nothing to Pabal's records.
type vendor struct {
	url     string
	seed    uint64
	fleet   fleet
	running context.Context
	client  *http.Client
	weather atomic.Int32

	// heard counts the letters of each id once, and owed the reports that have yet to be taken.
	requests, heard, owed   atomic.Int64
	met                     [conducts]atomic.Int64
	early, doubled, missing atomic.Int64

	mu     sync.Mutex
	ledger ledger
}

func startVendor(seed uint64, f fleet) *vendor {
	running, stop := context.WithCancel(context.Background())
	v := &vendor{seed: seed, fleet: f, running: running, client: newClient(), ledger: ledger{}}
	server := httptest.NewServer(v)
	DeferCleanup(func() {
		stop()
		server.CloseClientConnections()
		server.Close()
	})
	v.url = server.URL
	return v
}

func newClient() *http.Client {
	const connections = 256
	return &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{MaxConnsPerHost: connections, MaxIdleConnsPerHost: connections}}
}

// spell makes the vendor treat every request one way.
func (v *vendor) spell(c conduct) func(*replica) func() {
	return func(*replica) func() {
		v.weather.Store(int32(c))
		return func() { v.weather.Store(int32(accept)) }
	}
}

type send struct {
	ID, To, ReportURL string
	Content           struct{ Body string }
}

func (v *vendor) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var s send
	body, err := io.ReadAll(request.Body)
	if err != nil || json.Unmarshal(body, &s) != nil { // Its sender died in mid-sentence.
		panic(http.ErrAbortHandler)
	}
	v.requests.Add(1)
	c, taken, random := v.enter(&s, request.Header.Get("Webhook-Id"))
	v.met[c].Add(1)
	if taken && s.ReportURL != "" {
		v.report(&s, random)
	}
	// A send lasts long enough for a fault to fall within it.
	time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
	switch c {
	case throttle:
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	case fail:
		w.WriteHeader([]int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable}[random.IntN(3)])
	case hang:
		<-request.Context().Done()
		panic(http.ErrAbortHandler)
	case loseReply:
		panic(http.ErrAbortHandler)
	default:
	}
}

// enter decides on a request, and writes it into the ledger.
func (v *vendor) enter(s *send, webhookID string) (c conduct, taken bool, random *rand.Rand) {
	letters, tag := lettersIn(s.To, s.Content.Body), crc32.ChecksumIEEE([]byte(webhookID+s.To+s.Content.Body))
	v.mu.Lock()
	defer v.mu.Unlock()
	e := v.ledger[s.ID]
	if e == nil {
		e = &entry{letters: letters, tag: tag}
		v.ledger[s.ID] = e
		v.heard.Add(int64(len(letters)))
	}
	e.requests++
	e.altered = e.altered || tag != e.tag

	random = v.dice(s, e.requests)
	// Between the spells, a request now and then meets each kind of trouble alone.
	if c = conduct(v.weather.Load()); c == accept && random.IntN(2000) == 0 {
		c = throttle + conduct(random.IntN(int(conducts-throttle)))
	}
	taken = c == accept || c == loseReply || (c == hang && random.IntN(2) == 0)
	if taken && !v.undeliverable(s) {
		e.arrivals++
	}
	e.refused = e.refused || c == fail || (taken && v.undeliverable(s))
	return c, taken, random
}

// dice are the same for a seed, a message and a number, in whatever order the requests come.
func (v *vendor) dice(s *send, n int32) *rand.Rand {
	return rand.New(rand.NewPCG(v.seed, uint64(crc32.ChecksumIEEE([]byte(s.To+s.Content.Body)))<<32|uint64(n)))
}

func (v *vendor) undeliverable(s *send) bool { return s.ReportURL != "" && v.dice(s, 0).IntN(20) == 0 }

func (v *vendor) report(s *send, random *rand.Rand) {
	status, stale := "delivered", "sent"
	if v.undeliverable(s) {
		status, stale = "failed", "failed"
	}
	soon := func() time.Duration { return time.Duration(random.Int64N(int64(time.Second))) }
	switch random.IntN(20) {
	case 0:
		v.missing.Add(1)
	case 1, 2:
		v.early.Add(1)
		if !v.post(s, status) {
			v.owe(s, status, soon())
		}
	case 3, 4:
		v.doubled.Add(1)
		v.owe(s, status, soon())
		v.owe(s, status, soon())
		v.owe(s, stale, soon())
	case 5: // After the provider's reportTimeout, when the object may be gone.
		v.owe(s, status, 7*time.Second+soon())
	default:
		v.owe(s, status, soon())
	}
}

// owe repeats a report until a replica takes it.
func (v *vendor) owe(s *send, status string, after time.Duration) {
	v.owed.Add(1)
	time.AfterFunc(after, func() {
		defer v.owed.Add(-1)
		for v.running.Err() == nil && !v.post(s, status) {
			time.Sleep(time.Second)
		}
	})
}

func (v *vendor) post(s *send, status string) (taken bool) {
	address, err := url.Parse(s.ReportURL)
	if err != nil {
		return false
	}
	response, err := v.client.Post(v.fleet.any().publicURL+address.RequestURI(), "application/json", strings.NewReader(`{"status": "`+status+`"}`))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // So that the connection is used again.
	if taken = response.StatusCode < http.StatusMultipleChoices; taken && status == "delivered" {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.ledger[s.ID].confirmed = true
	}
	return taken
}

func (v *vendor) copyOfLedger() ledger {
	v.mu.Lock()
	defer v.mu.Unlock()
	copied := make(ledger, len(v.ledger))
	for id, e := range v.ledger {
		copied[id] = new(*e)
	}
	return copied
}

func (v *vendor) String() string {
	return fmt.Sprintf("vendor: requests %d, 429s %d, 5xx %d, hangs %d, lost replies %d; reports early %d, doubled %d, missing %d",
		v.requests.Load(), v.met[throttle].Load(), v.met[fail].Load(), v.met[hang].Load(), v.met[loseReply].Load(),
		v.early.Load(), v.doubled.Load(), v.missing.Load())
}
