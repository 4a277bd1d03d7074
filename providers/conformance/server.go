package conformance

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	"github.com/onsi/ginkgo/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Ledger is the part of a Fake that is the same for every vendor: what came in,
// and how the next sends are to be answered. Embedding it makes a fake Remote.
type Ledger struct {
	mu       sync.Mutex
	received []Received
	sends    int
	answer   v1alpha1.Outcome
	silence  Silence
	hangs    bool
	revoked  bool
}

// Silence is a way not to answer.
type Silence int

// The ways not to answer.
const (
	Speak Silence = iota
	Hanging
	Dropping
)

func (l *Ledger) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

// Count notes a request to send, and says whether to leave it unanswered.
func (l *Ledger) Count() (silence Silence) {
	l.locked(func() { l.sends++; silence = l.silence })
	return silence
}

// Accept notes a message that the vendor took.
func (l *Ledger) Accept(message Received) {
	l.locked(func() { l.received = append(l.received, message) })
}

// Received implements Fake.
func (l *Ledger) Received() (received []Received) {
	l.locked(func() { received = slices.Clone(l.received) })
	return received
}

// Sends implements Remote.
func (l *Ledger) Sends() (sends int) {
	l.locked(func() { sends = l.sends })
	return sends
}

// Hang implements Remote.
func (l *Ledger) Hang() { l.locked(func() { l.silence = Hanging }) }

// NoteHang is for a fake to call when it has read the whole of a send that it will not answer.
func (l *Ledger) NoteHang() { l.locked(func() { l.hangs = true }) }

// Hangs implements Remote.
func (l *Ledger) Hangs() (hangs bool) {
	l.locked(func() { hangs = l.hangs })
	return hangs
}

// Drop implements Remote.
func (l *Ledger) Drop() { l.locked(func() { l.silence = Dropping }) }

// Revoke is half of Authenticating. The fake checks Revoked with the credentials.
func (l *Ledger) Revoke() { l.locked(func() { l.revoked = true }) }

// Revoked reports whether the credentials are to be refused.
func (l *Ledger) Revoked() (revoked bool) {
	l.locked(func() { revoked = l.revoked })
	return revoked
}

// SetAnswer is for a fake's Answer to call. The empty outcome goes back to accepting.
func (l *Ledger) SetAnswer(outcome v1alpha1.Outcome) { l.locked(func() { l.answer = outcome }) }

// Refusal is the outcome that sends are to be refused with, or empty to accept them.
func (l *Ledger) Refusal() (outcome v1alpha1.Outcome) {
	l.locked(func() { outcome = l.answer })
	return outcome
}

// HandleSend wraps the handler of a vendor's send call, to count, hang and drop.
func (l *Ledger) HandleSend(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		silence := l.Count()
		if silence == Speak {
			handler(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		if silence == Hanging {
			l.NoteHang()
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
}

// Host is handed each fake's server before it starts, and sees to its end.
// A fuzz target, which runs outside any spec, sets its own.
var Host = func(server *httptest.Server) { ginkgo.DeferCleanup(server.Close) }

// Serve runs a handler on loopback until the spec ends.
func Serve(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	Host(server)
	server.Start()
	return server
}

// ServeTLS is Serve over TLS and HTTP/2. The certificate goes under providers.CAKey.
func ServeTLS(handler http.Handler) (server *httptest.Server, caPEM []byte) {
	server = httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(ginkgo.GinkgoWriter, "", 0)
	Host(server)
	server.StartTLS()
	return server, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}
