// Package sesfake is a strict Amazon SES, and the SNS topic of its events, on loopback, for tests.
package sesfake

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/awsauth"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/conformance/httpfake"
	"github.com/pabal-dev/pabal/providers/email/emailtest"
)

// What the fake's account is known by.
const (
	AccessKeyID     = "AKIAFORTESTSONLY0000"
	SecretAccessKey = "secret/access+key-for-tests"
	// MessageID is the id of every mail that the fake takes.
	MessageID = "010c0190-000000"

	region           = "ap-northeast-2"
	configurationSet = "pabal"
)

type refusal struct {
	status int
	name   string
}

var refusals = map[v1alpha1.Outcome]refusal{
	v1alpha1.OutcomeThrottled:    {http.StatusTooManyRequests, "TooManyRequestsException"},
	v1alpha1.OutcomeVendorError:  {http.StatusServiceUnavailable, "ServiceUnavailable"},
	v1alpha1.OutcomeRejected:     {http.StatusBadRequest, "MessageRejected"},
	v1alpha1.OutcomeAccountFault: {http.StatusBadRequest, "SendingPausedException"},
}

// Fake is an SES account whose configuration set publishes to Topic.
type Fake struct {
	emailtest.Inbox
	Topic *Topic
	url   string
}

// New runs the fake until the spec ends.
func New() *Fake {
	f := &Fake{Topic: NewTopic()}
	mux := http.NewServeMux()
	mux.Handle("POST /v2/email/outbound-emails", f.HandleSend(f.send))
	f.url = conformance.Serve(mux).URL
	return f
}

// Configure implements conformance.Fake.
func (f *Fake) Configure(config *providers.Config) {
	config.Spec.SES = &v1alpha1.SESSettings{
		Region: region, From: emailtest.From, ConfigurationSet: configurationSet, Endpoint: v1alpha1.URL(f.url),
		Reports: &v1alpha1.SESReports{TopicARN: topicARN, Endpoint: v1alpha1.URL(f.Topic.Server.URL)},
	}
	config.Secret = providers.Secret{awsauth.AccessKeyIDKey: []byte(AccessKeyID), awsauth.SecretAccessKeyKey: []byte(SecretAccessKey)}
}

// Answer implements conformance.Fake.
func (f *Fake) Answer(outcome v1alpha1.Outcome) bool {
	f.SetAnswer(outcome)
	return refusals[outcome].status != 0
}

// RequiredKeys implements conformance.Authenticating.
func (*Fake) RequiredKeys() []string {
	return []string{awsauth.AccessKeyIDKey, awsauth.SecretAccessKeyKey}
}

// Refuse answers with an error as SES does.
func Refuse(w http.ResponseWriter, status int, name, message string) {
	w.Header().Set("X-Amzn-ErrorType", name+":http://internal.amazon.example/")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"message": %q}`, message)
}

func (f *Fake) send(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	arrival, err := parse(httpfake.Call{Request: r, Payload: body})
	refusal := refusals[f.Refusal()]
	switch {
	case f.Revoked() || !signed(r, body):
		Refuse(w, http.StatusForbidden, "InvalidSignatureException", "The signature does not match.")
	case err != nil:
		Refuse(w, http.StatusBadRequest, "BadRequestException", err.Error())
	case arrival.From != emailtest.FromAddress:
		Refuse(w, http.StatusBadRequest, "MessageRejected", "Email address is not verified: "+arrival.From)
	case refusal.status != 0:
		Refuse(w, refusal.status, refusal.name, "The mail was refused.")
	default:
		f.Take(arrival)
		_, _ = fmt.Fprintf(w, `{"MessageId": %q}`, MessageID)
	}
}

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=` + AccessKeyID + `/(\d{8}/` + region +
	`/ses/aws4_request), SignedHeaders=(\S*host;x-amz-date\S*), Signature=([0-9a-f]{64})$`)

// signed checks Signature Version 4 without the SDK that made it.
func signed(r *http.Request, body []byte) bool {
	match, date := authorization.FindStringSubmatch(r.Header.Get("Authorization")), r.Header.Get("X-Amz-Date")
	at, err := time.Parse("20060102T150405Z", date)
	if match == nil || err != nil || time.Since(at).Abs() > 5*time.Minute {
		return false
	}
	scope, names, signature := match[1], match[2], match[3]
	r.Header.Set("Host", r.Host)
	var headers strings.Builder
	for name := range strings.SplitSeq(names, ";") {
		fmt.Fprintf(&headers, "%s:%s\n", name, r.Header.Get(name))
	}
	canonical := fmt.Appendf(nil, "%s\n%s\n%s\n%s\n%s\n%x", r.Method, r.URL.Path, r.URL.RawQuery, &headers, names, sha256.Sum256(body))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", date, scope, sha256.Sum256(canonical))
	key := []byte("AWS4" + SecretAccessKey)
	for _, text := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key) == signature
}

var tagForm = regexp.MustCompile(`^[\w-]{1,256}$`)

func parse(call httpfake.Call) (arrival emailtest.Arrival, err error) {
	var request struct {
		Destination          struct{ ToAddresses, CcAddresses []string }
		Content              struct{ Raw struct{ Data []byte } }
		ConfigurationSetName string
		EmailTags            []struct{ Name, Value string }
	}
	if !httpfake.Decode(call, &request) {
		return arrival, errors.New("the body is not JSON of the known fields")
	}
	if len(request.Destination.ToAddresses) == 0 || request.ConfigurationSetName != configurationSet {
		return arrival, errors.New("a mail needs a recipient and the configuration set")
	}
	arrival.Request, arrival.Tags = call.Payload, map[string]string{}
	arrival.Recipients = slices.Concat(request.Destination.ToAddresses, request.Destination.CcAddresses)
	for _, tag := range request.EmailTags {
		if !tagForm.MatchString(tag.Name) || !tagForm.MatchString(tag.Value) {
			return arrival, fmt.Errorf("the tag %q is not valid", tag.Name)
		}
		arrival.Tags[tag.Name] = tag.Value
	}
	arrival.Mail, err = emailtest.Parse(request.Content.Raw.Data)
	arrival.MessageID = "" // SES writes its own.
	return arrival, err
}
