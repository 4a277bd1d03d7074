// Package sendgridfake is a strict SendGrid on loopback, for tests.
package sendgridfake

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/conformance/httpfake"
	"github.com/pabal-dev/pabal/providers/email/emailtest"
	"github.com/pabal-dev/pabal/providers/sendgrid"
)

const (
	apiKey = "SG.key-for.tests"
	// MessageID is the id of every mail that the fake takes.
	MessageID = "qNwBLgPQQjW6"
)

var statuses = map[v1alpha1.Outcome]int{
	v1alpha1.OutcomeThrottled:    http.StatusTooManyRequests,
	v1alpha1.OutcomeVendorError:  http.StatusServiceUnavailable,
	v1alpha1.OutcomeRejected:     http.StatusBadRequest,
	v1alpha1.OutcomeAccountFault: http.StatusForbidden,
}

// Fake is a SendGrid account with a signed Event Webhook.
type Fake struct {
	emailtest.Inbox
	url string
	key *ecdsa.PrivateKey
}

// New runs the fake until the spec ends.
func New() *Fake {
	f := &Fake{key: httpfake.NewP256Key()}
	mux := http.NewServeMux()
	mux.Handle("POST /v3/mail/send", f.HandleSend(f.send))
	f.url = conformance.Serve(mux).URL
	return f
}

// Configure implements conformance.Fake.
func (f *Fake) Configure(config *providers.Config) {
	publicKey := base64.StdEncoding.EncodeToString(emailtest.Must(x509.MarshalPKIXPublicKey(f.key.Public())))
	config.Spec.SendGrid = &v1alpha1.SendGridSettings{
		From: emailtest.From, Endpoint: v1alpha1.URL(f.url), Reports: &v1alpha1.SendGridReports{VerificationKey: publicKey},
	}
	config.Secret = providers.Secret{sendgrid.APIKeyKey: []byte(apiKey)}
}

// Answer implements conformance.Fake.
func (f *Fake) Answer(outcome v1alpha1.Outcome) bool {
	f.SetAnswer(outcome)
	return statuses[outcome] != 0
}

// RequiredKeys implements conformance.Authenticating.
func (*Fake) RequiredKeys() []string { return []string{sendgrid.APIKeyKey} }

func (f *Fake) send(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, field, message string) {
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(time.Minute).Unix(), 10))
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"errors": [{"message": %q, "field": %q, "help": null}]}`, message, field)
	}
	body, _ := io.ReadAll(r.Body)
	arrival, err := parse(httpfake.Call{Request: r, Payload: body})
	switch {
	case f.Revoked() || r.Header.Get("Authorization") != "Bearer "+apiKey:
		refuse(http.StatusUnauthorized, "", "The API key is invalid, expired or revoked")
	case err != nil:
		refuse(http.StatusBadRequest, "", err.Error())
	case arrival.From != emailtest.FromAddress:
		refuse(http.StatusBadRequest, "from.email", "The sender is not valid")
	case f.Refusal() != "":
		refuse(statuses[f.Refusal()], "", "Refused: "+arrival.Text)
	default:
		f.Take(arrival)
		w.Header().Set("X-Message-Id", MessageID)
		w.WriteHeader(http.StatusAccepted)
	}
}

type address struct{ Email, Name string }

type mail struct {
	Personalizations []struct {
		To, CC     []address
		CustomArgs map[string]string `json:"custom_args"`
	}
	From        address
	ReplyTo     address `json:"reply_to"`
	Subject     string
	Content     []struct{ Type, Value string }
	Attachments []struct {
		Filename, Type string
		Content        []byte
	}
	Headers  map[string]string
	Tracking json.RawMessage `json:"tracking_settings"`
}

func parse(call httpfake.Call) (emailtest.Arrival, error) {
	var m mail
	arrival := emailtest.Arrival{Request: call.Payload}
	if !httpfake.Decode(call, &m) {
		return arrival, errors.New("the body is not JSON of the known fields")
	}
	if len(m.Personalizations) != 1 || len(m.Personalizations[0].To) != 1 || m.Subject == "" || len(m.Content) == 0 {
		return arrival, errors.New("a mail needs a recipient, a subject and content")
	}
	recipients := m.Personalizations[0]
	for _, recipient := range slices.Concat(recipients.To, recipients.CC) {
		if slices.Contains(arrival.Recipients, strings.ToLower(recipient.Email)) {
			return arrival, errors.New("each address in a personalization must be unique")
		}
		arrival.Recipients = append(arrival.Recipients, strings.ToLower(recipient.Email))
	}
	arrival.Tags = recipients.CustomArgs
	arrival.Mail = emailtest.Mail{FromName: m.From.Name, From: m.From.Email, To: recipients.To[0].Email, Subject: m.Subject}
	arrival.CC, arrival.ReplyTo = arrival.Recipients[1:], m.ReplyTo.Email
	arrival.Unsubscribe, arrival.UnsubscribePost = m.Headers["List-Unsubscribe"], m.Headers["List-Unsubscribe-Post"]
	for i, part := range m.Content {
		switch {
		case part.Value != "" && part.Type == "text/plain" && i == 0:
			arrival.Text = part.Value
		case part.Value != "" && part.Type == "text/html":
			arrival.HTML = part.Value
		default:
			return arrival, errors.New("no part may be empty, and text/plain comes first")
		}
	}
	for _, file := range m.Attachments {
		arrival.Attachments = append(arrival.Attachments, v1alpha1.Attachment{Filename: file.Filename, ContentType: file.Type, Data: file.Content})
	}
	return arrival, nil
}

// Event is the fields of one event.
type Event map[string]string

var events = map[v1alpha1.Outcome]Event{
	v1alpha1.OutcomeDelivered:   {"event": "delivered", "response": "250 OK"},
	v1alpha1.OutcomeUndelivered: {"event": "bounce", "type": "blocked", "status": "5.2.2", "reason": "552 5.2.2 Over quota"},
	v1alpha1.OutcomeBounced:     {"event": "bounce", "type": "bounce", "status": "5.1.1", "reason": "550 5.1.1 User unknown"},
}

// Callback implements conformance.Reporting. The outcome may also be Bounced.
func (f *Fake) Callback(request *providers.Request, outcome v1alpha1.Outcome) providers.Callback {
	return f.Post(request, events[outcome])
}

// Post is the callback with events on an accepted request. They are on its `to` unless they name an email.
func (f *Fake) Post(request *providers.Request, events ...Event) providers.Callback {
	var lines [][]byte
	for _, event := range events {
		fields := Event{"email": request.To, "sg_message_id": MessageID + ".filter-1.0"}
		maps.Copy(fields, f.TagsOf(request))
		maps.Copy(fields, event)
		lines = append(lines, emailtest.Must(json.Marshal(fields)))
	}
	callback := f.Sign(fmt.Appendf(nil, "[%s]\r\n", bytes.Join(lines, []byte(",\r\n"))))
	callback.URL = request.ReportURL
	return callback
}

// Sign makes a callback of any body.
func (f *Fake) Sign(body []byte) providers.Callback {
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	digest := sha256.Sum256(append([]byte(timestamp), body...))
	header := http.Header{"Content-Type": {"application/json"}}
	header.Set(sendgrid.TimestampHeader, timestamp)
	header.Set(sendgrid.SignatureHeader, base64.StdEncoding.EncodeToString(emailtest.Must(ecdsa.SignASN1(rand.Reader, f.key, digest[:]))))
	return providers.Callback{Header: header, Body: body}
}

// Forge implements conformance.Signing.
func (*Fake) Forge(callback providers.Callback) providers.Callback {
	stranger := &Fake{key: httpfake.NewP256Key()}
	callback.Header = stranger.Sign(callback.Body).Header
	return callback
}
