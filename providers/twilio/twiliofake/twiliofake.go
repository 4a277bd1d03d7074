// Package twiliofake is a strict stand-in for Twilio's Messages API, for tests.
package twiliofake

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/onsi/ginkgo/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
)

// What the fake's account holds.
const (
	AccountSID          = "AC" + zeros
	MessagingServiceSID = "MG" + zeros
	APIKeySID           = "SK" + zeros
	APIKeySecret        = "fakeApiKeySecretfakeApiKeySecret"
	AuthToken           = "fakeAuthTokenfakeAuthTokenfakeAu"
	From                = "+15005550006"

	zeros = "00000000000000000000000000000000"
)

type fault struct{ status, code int }

var refusals = map[v1alpha1.Outcome]fault{
	v1alpha1.OutcomeThrottled:    {http.StatusTooManyRequests, 20429},
	v1alpha1.OutcomeRejected:     {http.StatusBadRequest, 21612},
	v1alpha1.OutcomeBadAddress:   {http.StatusBadRequest, 21211},
	v1alpha1.OutcomeOptedOut:     {http.StatusBadRequest, 21610},
	v1alpha1.OutcomeAccountFault: {http.StatusBadRequest, 21606},
	v1alpha1.OutcomeUnknown:      {http.StatusInternalServerError, 20500},
}

// testNumbers are recipients that Twilio's test credentials refuse, and the codes they give.
var testNumbers = map[string]int{
	"+15005550001": 21211, "+15005550002": 21612, "+15005550003": 21408, "+15005550004": 21610, "+15005550009": 21614,
}

type message struct {
	SID       string `json:"sid"`
	Status    string `json:"status"`
	ErrorCode *int   `json:"error_code"`

	form     url.Values
	callback string
}

// Fake is Twilio on loopback.
type Fake struct {
	conformance.Ledger
	// Reports is what Configure sets.
	Reports v1alpha1.ReportMode

	url      string
	mu       sync.Mutex
	messages []message
}

// New starts a fake that stops when the spec ends.
func New() *Fake {
	f := &Fake{}
	mux := http.NewServeMux()
	mux.Handle("POST /2010-04-01/Accounts/"+AccountSID+"/Messages.json", f.HandleSend(f.authenticated(f.create)))
	mux.Handle("GET /2010-04-01/Accounts/"+AccountSID+"/Messages/{file}", f.authenticated(f.fetch))
	f.url = conformance.Serve(mux).URL
	return f
}

// Configure implements conformance.Fake.
func (f *Fake) Configure(config *providers.Config) {
	config.Spec.Twilio = &v1alpha1.TwilioSettings{AccountSID: AccountSID, From: From, Reports: f.Reports, Endpoint: v1alpha1.URL(f.url)}
	config.Secret = providers.Secret{"authToken": []byte(AuthToken)}
}

// Address implements conformance.Fake.
func (f *Fake) Address(request *providers.Request) {
	request.Channel, request.To = v1alpha1.ChannelSMS, "+14155552671"
}

// Answer implements conformance.Fake.
func (f *Fake) Answer(outcome v1alpha1.Outcome) bool {
	f.SetAnswer(outcome)
	return refusals[outcome] != fault{}
}

// RequiredKeys implements conformance.Authenticating.
func (f *Fake) RequiredKeys() []string { return []string{"authToken"} }

// Forms lists the accepted requests, oldest first.
func (f *Fake) Forms() (forms []url.Values) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.messages {
		forms = append(forms, m.form)
	}
	return forms
}

func fail(w http.ResponseWriter, cause fault, words string) {
	w.WriteHeader(cause.status)
	_ = json.NewEncoder(w).Encode(map[string]any{"code": cause.code, "message": words, "status": cause.status})
}

func (f *Fake) authenticated(next http.HandlerFunc) http.HandlerFunc {
	passwords := map[string]string{AccountSID: AuthToken, APIKeySID: APIKeySecret}
	return func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); password == "" || passwords[user] != password || f.Revoked() {
			fail(w, fault{http.StatusUnauthorized, 20003}, "Authenticate")
			return
		}
		next(w, r)
	}
}

var (
	e164   = regexp.MustCompile(`^\+[1-9][0-9]{6,14}$`)
	fields = []string{"To", "From", "MessagingServiceSid", "Body", "StatusCallback", "ValidityPeriod"}
)

// errorIn gives Twilio's code for what is wrong with a form, or 0.
func errorIn(form url.Values) int {
	for name, values := range form {
		if !slices.Contains(fields, name) || len(values) != 1 {
			return 20001
		}
	}
	callback, err := url.Parse(form.Get("StatusCallback"))
	validity, _ := strconv.Atoi(form.Get("ValidityPeriod"))
	switch {
	case !e164.MatchString(form.Get("To")):
		return 21211
	case form.Has("MessagingServiceSid") && form.Get("MessagingServiceSid") != MessagingServiceSID:
		return 21701
	case form.Get("From") != From && (form.Has("From") || !form.Has("MessagingServiceSid")):
		return 21606
	case form.Get("Body") == "":
		return 21602
	case utf8.RuneCountInString(form.Get("Body")) > 1600:
		return 21617
	case form.Has("StatusCallback") && (err != nil || callback.Host == "" || strings.Contains(callback.Host, "_")):
		return 21609
	case form.Has("ValidityPeriod") && (validity < 1 || validity > 36000):
		return 20001
	default:
		return testNumbers[form.Get("To")]
	}
}

func (f *Fake) create(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // A body of another type leaves the form empty, which is refused.
	form := r.PostForm
	cause, refusing := refusals[f.Refusal()]
	if code := errorIn(form); code != 0 {
		cause, refusing = fault{http.StatusBadRequest, code}, true
	}
	if refusing {
		fail(w, cause, fmt.Sprintf("Cannot send to %s: %s", form.Get("To"), form.Get("Body")))
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	created := message{SID: fmt.Sprintf("SM%032x", len(f.messages)+1), Status: "queued", form: form}
	created.callback, _, _ = strings.Cut(form.Get("StatusCallback"), "#")
	f.messages = append(f.messages, created)
	_, reference := path.Split(created.callback)
	f.Accept(conformance.Received{Text: form.Get("Body"), Reference: reference})
	w.WriteHeader(http.StatusCreated)
	_ = json.NewEncoder(w).Encode(created)
}

func (f *Fake) fetch(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.messages {
		if m.SID+".json" == r.PathValue("file") {
			_ = json.NewEncoder(w).Encode(m)
			return
		}
	}
	fail(w, fault{http.StatusNotFound, 20404}, "The requested resource was not found")
}

// Settle implements conformance.Settling.
func (f *Fake) Settle(request *providers.Request, outcome v1alpha1.Outcome) {
	f.Callback(request, outcome)
}

// Callback implements conformance.Reporting.
func (f *Fake) Callback(request *providers.Request, outcome v1alpha1.Outcome) providers.Callback {
	if outcome == v1alpha1.OutcomeDelivered {
		return f.Advance(request, "delivered", 0)
	}
	return f.Advance(request, "undelivered", 30003)
}

// Advance moves an accepted request to a status, and returns the callback that says
// so. One that was sent without a callback is the newest to its recipient.
func (f *Fake) Advance(request *providers.Request, status string, errorCode int) providers.Callback {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, m := range slices.Backward(f.messages) {
		if m.form.Get("To") != request.To || (m.callback != "" && path.Base(m.callback) != request.Reference) {
			continue
		}
		f.messages[i].Status = status
		form := url.Values{"AccountSid": {AccountSID}, "MessageSid": {m.SID}, "MessageStatus": {status}, "From": {From}, "To": {request.To}}
		if errorCode != 0 {
			f.messages[i].ErrorCode = &errorCode
			form.Set("ErrorCode", strconv.Itoa(errorCode))
		}
		return sign(AuthToken, m.callback, form)
	}
	ginkgo.Fail("Twilio took no message with the reference " + request.Reference)
	return providers.Callback{}
}

// Forge implements conformance.Signing.
func (f *Fake) Forge(callback providers.Callback) providers.Callback {
	form, _ := url.ParseQuery(string(callback.Body))
	return sign("somebody else's token", callback.URL, form)
}

func sign(token, address string, form url.Values) providers.Callback {
	signed := address
	for _, name := range slices.Sorted(maps.Keys(form)) {
		signed += name + form.Get(name)
	}
	mac := hmac.New(sha1.New, []byte(token))
	mac.Write([]byte(signed))
	return providers.Callback{URL: address, Body: []byte(form.Encode()), Header: http.Header{
		"Content-Type":       {"application/x-www-form-urlencoded"},
		"X-Twilio-Signature": {base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}}
}
