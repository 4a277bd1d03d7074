package sendgrid

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/email"
	"github.com/pabal-dev/pabal/providers/httpx"
)

// The headers of a signed Event Webhook.
const (
	SignatureHeader = "X-Twilio-Email-Event-Webhook-Signature"
	TimestampHeader = "X-Twilio-Email-Event-Webhook-Timestamp"
)

// reporting is a provider whose account posts its events to the report URL.
type reporting struct {
	*provider
	key *ecdsa.PublicKey
}

func newReporting(p *provider, settings *v1alpha1.SendGridReports) (providers.Provider, error) {
	der, decodeErr := base64.StdEncoding.DecodeString(settings.VerificationKey)
	parsed, parseErr := x509.ParsePKIXPublicKey(der)
	key, isECDSA := parsed.(*ecdsa.PublicKey)
	if decodeErr != nil || parseErr != nil || !isECDSA {
		return nil, errors.New("reports.verificationKey is not an ECDSA public key in base64: copy it from SendGrid's signed Event Webhook")
	}
	return reporting{provider: p, key: key}, nil
}

// Traits outwaits the 72 hours for which SendGrid retries a deferred mail.
func (reporting) Traits() providers.Traits { return providers.Traits{ReportTimeout: 73 * time.Hour} }

func (r reporting) ParseReports(_ context.Context, callback providers.Callback) ([]providers.Report, error) {
	if !r.signed(callback) {
		return nil, providers.ErrForged
	}
	var events []json.RawMessage
	if err := json.Unmarshal(callback.Body, &events); err != nil {
		return nil, errors.New("the events must be a JSON array")
	}
	var reports []providers.Report
	for _, raw := range events {
		// The account's other mail is reported too, with custom arguments of any shape.
		var e event
		if json.Unmarshal(raw, &e) != nil || !e.Decides(e.Email) || (e.outcome() == "" && objections[e.Event] == "") {
			continue
		}
		reports = append(reports, providers.Report{Reference: e.Reference, Result: providers.Result{
			Outcome: e.outcome(), Objection: objections[e.Event],
			Code:   strings.TrimSpace(cmp.Or(e.Type, e.Event) + " " + string(e.Status)),
			Detail: email.MaskAddresses(e.Reason),
		}})
	}
	return reports, nil
}

// signed sets no limit on the timestamp's age: SendGrid retries for a day, and a repeated report changes nothing.
func (r reporting) signed(callback providers.Callback) bool {
	signature, err := base64.StdEncoding.DecodeString(callback.Header.Get(SignatureHeader))
	digest := sha256.Sum256(slices.Concat([]byte(callback.Header.Get(TimestampHeader)), callback.Body))
	return err == nil && ecdsa.VerifyASN1(r.key, digest[:], signature)
}

type event struct {
	email.Tags
	Event, Type, Email, Reason string
	Status                     httpx.Scalar
	Classification             string `json:"bounce_classification"`
}

var objections = map[string]delivery.Objection{
	"spamreport": delivery.Complained, "unsubscribe": delivery.Unsubscribed, "group_unsubscribe": delivery.Unsubscribed,
}

// drops are the reasons for not sending that are about the address.
var drops = map[string]v1alpha1.Outcome{
	"Bounced Address": v1alpha1.OutcomeBadAddress, "Invalid": v1alpha1.OutcomeBadAddress,
	"Unsubscribed Address": v1alpha1.OutcomeOptedOut, "Spam Reporting Address": v1alpha1.OutcomeOptedOut,
}

// addressIsDead does not take SendGrid's word for it, since it calls some blocks a bounce.
func (e *event) addressIsDead() bool {
	aboutSender := slices.Contains([]string{"Content", "Reputation", "Frequency/Volume", "Technical"}, e.Classification)
	return e.Type == "bounce" && !aboutSender && !email.SparesAddress(string(e.Status)+" "+e.Reason)
}

// outcome is empty for an event that says nothing of the mail's fate, such as a click.
func (e *event) outcome() v1alpha1.Outcome {
	switch e.Event {
	case "processed", "deferred":
		return v1alpha1.OutcomeAwaitingReport
	case "delivered":
		return v1alpha1.OutcomeDelivered
	case "bounce":
		if e.addressIsDead() {
			return v1alpha1.OutcomeBounced
		}
		return v1alpha1.OutcomeUndelivered
	case "dropped":
		return cmp.Or(drops[e.Reason], v1alpha1.OutcomeUndelivered)
	default:
		return ""
	}
}
