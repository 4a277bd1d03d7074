// Package solapifake is a strict stand-in for SOLAPI, for tests.
package solapifake

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/korea"
	"github.com/pabal-dev/pabal/providers/korea/koreafake"
)

const (
	apiKey    = "NCSFAKEAPIKEY001"
	apiSecret = "FAKEAPISECRETFAKEAPISECRET000001"
	// webhookDigest is the SHA-1 of webhookSecret.
	webhookSecret  = "test-secret"
	webhookDigest  = "fe1bae27cb7c1fb823f496f286e78f1d2ae87734"
	referenceField = "pabalReference"
	// pageSize is small, so that a few messages make the provider turn pages.
	pageSize = 2
)

var refusals = map[v1alpha1.Outcome]koreafake.Refusal{
	v1alpha1.OutcomeThrottled:    {Status: http.StatusTooManyRequests, Code: "TooManyRequests"},
	v1alpha1.OutcomeVendorError:  {Status: http.StatusOK, Code: "1024"},
	v1alpha1.OutcomeRejected:     {Status: http.StatusOK, Code: "1058"},
	v1alpha1.OutcomeOptedOut:     {Status: http.StatusOK, Code: "1061"},
	v1alpha1.OutcomeBadAddress:   {Status: http.StatusOK, Code: "3010"},
	v1alpha1.OutcomeAccountFault: {Status: http.StatusOK, Code: "1062"},
}

// Fake is SOLAPI on loopback. Callback needs Reports set to Callback before Configure.
type Fake struct {
	*koreafake.Agency
	url        string
	signatures sync.Map
}

// New starts a fake that stops when the spec ends.
func New() *Fake {
	f := &Fake{Agency: koreafake.NewAgency(koreafake.Dialect{
		Refusal:      func(_ v1alpha1.Channel, outcome v1alpha1.Outcome) koreafake.Refusal { return refusals[outcome] },
		Delivered:    map[korea.Kind]string{korea.SMS: "4000", korea.LMS: "4000", korea.Alimtalk: "4000"},
		Undelivered:  map[korea.Kind]string{korea.SMS: "3043", korea.LMS: "3043", korea.Alimtalk: "3104"},
		SubjectBytes: 40,
	})}
	mux := http.NewServeMux()
	mux.Handle("POST /messages/v4/send-many/detail", f.HandleSend(f.signed(f.send)))
	mux.Handle("GET /messages/v4/list", f.signed(f.list))
	f.url = conformance.Serve(mux).URL
	return f
}

// Configure implements conformance.Fake.
func (f *Fake) Configure(config *providers.Config) {
	f.Enrol(config)
	config.Spec.Solapi = &v1alpha1.SolapiSettings{
		From: koreafake.From, SenderKey: koreafake.SenderKey, Reports: f.Reports, Endpoint: v1alpha1.URL(f.url),
	}
	config.Secret = providers.Secret{"apiKey": []byte(apiKey), "apiSecret": []byte(apiSecret), "webhookSecret": []byte(webhookSecret)}
}

// RequiredKeys implements conformance.Authenticating.
func (f *Fake) RequiredKeys() []string { return []string{"apiKey", "apiSecret"} }

func fail(w http.ResponseWriter, status int, code, message string) {
	koreafake.Reply(w, status, koreafake.Object{"errorCode": code, "errorMessage": message})
}

var authorization = regexp.MustCompile(`^HMAC-SHA256 apiKey=(\S+), date=(\S+), salt=(\w{12,64}), signature=([0-9a-f]{64})$`)

func (f *Fake) signed(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if code := f.denial(authorization.FindStringSubmatch(r.Header.Get("Authorization"))); code != "" {
			fail(w, http.StatusForbidden, code, "인증에 실패했습니다: "+r.Header.Get("Authorization"))
			return
		}
		next(w, r)
	}
}

func (f *Fake) denial(parts []string) string {
	if parts == nil || parts[1] != apiKey || f.Revoked() {
		return "InvalidAPIKey"
	}
	date, salt, signature := parts[2], parts[3], parts[4]
	if at, err := time.Parse(time.RFC3339, date); err != nil || time.Since(at).Abs() > 15*time.Minute {
		return "RequestTimeTooSkewed"
	}
	mac := hmac.New(sha256.New, []byte(apiSecret))
	mac.Write([]byte(date + salt))
	if hex.EncodeToString(mac.Sum(nil)) != signature {
		return "SignatureDoesNotMatch"
	}
	if _, seen := f.signatures.LoadOrStore(signature, true); seen {
		return "DuplicatedSignature"
	}
	return ""
}

type incoming struct {
	Type         string            `json:"type"`
	To           string            `json:"to"`
	From         string            `json:"from"`
	Subject      string            `json:"subject"`
	Text         string            `json:"text"`
	CustomFields map[string]string `json:"customFields"`
	KakaoOptions *struct {
		PfID       string            `json:"pfId"`
		TemplateID string            `json:"templateId"`
		Variables  map[string]string `json:"variables"`
		DisableSMS bool              `json:"disableSms"`
		Buttons    []struct {
			ButtonName string `json:"buttonName"`
			ButtonType string `json:"buttonType"`
			LinkMo     string `json:"linkMo"`
			LinkPc     string `json:"linkPc"`
			LinkAnd    string `json:"linkAnd"`
			LinkIos    string `json:"linkIos"`
		} `json:"buttons"`
	} `json:"kakaoOptions"`
}

// typeNames is indexed by korea.Kind.
var typeNames = []string{"SMS", "LMS", "ATA"}

func (in *incoming) message() (koreafake.Message, error) {
	kind, kakao := korea.Kind(slices.Index(typeNames, in.Type)), in.KakaoOptions
	message := koreafake.Message{Kind: kind, From: in.From, To: in.To, Subject: in.Subject, Text: in.Text, Reference: in.CustomFields[referenceField]}
	switch {
	case kind < 0 || (kind == korea.Alimtalk) != (kakao != nil):
		return message, errors.New("the type does not suit the fields")
	case kakao == nil:
		return message, nil
	case !kakao.DisableSMS || in.Text != "":
		return message, errors.New("an ATA must have no text, and SOLAPI's own fallback switched off")
	}
	message.SenderKey, message.TemplateCode, message.Variables = kakao.PfID, kakao.TemplateID, map[string]string{}
	for key, value := range kakao.Variables {
		if !strings.HasPrefix(key, "#{") || !strings.HasSuffix(key, "}") || strings.Contains(key, ".") {
			return message, errors.New("a variable's key must be #{name}, without a dot")
		}
		message.Variables[key[2:len(key)-1]] = value
	}
	for _, b := range kakao.Buttons {
		message.Buttons = append(message.Buttons, v1alpha1.AlimtalkButton{
			Name: b.ButtonName, Type: b.ButtonType, MobileURL: b.LinkMo, PCURL: b.LinkPc, AndroidScheme: b.LinkAnd, IOSScheme: b.LinkIos,
		})
	}
	return message, nil
}

func (f *Fake) send(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ShowMessageList bool       `json:"showMessageList"`
		Messages        []incoming `json:"messages"`
	}
	if err := koreafake.Decode(r, &request); err != nil || len(request.Messages) != 1 {
		fail(w, http.StatusBadRequest, "ValidationError", errors.Join(err, errors.New("send one message")).Error())
		return
	}
	message, err := request.Messages[0].message()
	if err != nil {
		fail(w, http.StatusBadRequest, "ValidationError", err.Error())
		return
	}
	if refusal, refusing := f.Refusing(); refusing {
		refuse(w, refusal, message.To+" 접수에 실패했습니다: "+message.Text+message.Variables[koreafake.TextVariable])
		return
	}
	if message.ID, err = f.Take(message); err != nil {
		refuse(w, koreafake.Refusal{Status: http.StatusOK, Code: "1011"}, err.Error())
		return
	}
	answer := koreafake.Object{"groupInfo": koreafake.Object{"groupId": "G4V1"}, "failedMessageList": []string{}}
	if request.ShowMessageList {
		answer["messageList"] = []koreafake.Object{describe(message)}
	}
	koreafake.Reply(w, http.StatusOK, answer)
}

func refuse(w http.ResponseWriter, refusal koreafake.Refusal, words string) {
	if refusal.Status != http.StatusOK {
		fail(w, refusal.Status, refusal.Code, words)
		return
	}
	koreafake.Reply(w, http.StatusOK, koreafake.Object{
		"failedMessageList": []koreafake.Object{{"messageId": "M4VFAILED", "statusCode": refusal.Code, "statusMessage": words}},
	})
}

func describe(message koreafake.Message) koreafake.Object {
	return koreafake.Object{
		"messageId": message.ID, "type": typeNames[message.Kind], "to": message.To, "statusCode": cmp.Or(message.Code, "2000"),
		"reason": nil, "replacement": 0, "customFields": koreafake.Object{referenceField: message.Reference},
	}
}

func (f *Fake) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	start, startErr := time.Parse(time.RFC3339, query.Get("startDate"))
	end, endErr := time.Parse(time.RFC3339, query.Get("endDate"))
	if !query.Has("messageId") && (startErr != nil || endErr != nil || query.Get("dateType") != "CREATED") {
		fail(w, http.StatusBadRequest, "ValidationError", "give a messageId or a range of dates")
		return
	}
	found := koreafake.Object{}
	answer := koreafake.Object{"messageList": found, "nextKey": nil}
	for _, m := range f.Messages() {
		inRange := m.To == query.Get("to") && m.Created.After(start) && m.Created.Before(end)
		if m.ID < query.Get("startKey") || (m.ID != query.Get("messageId") && !inRange) {
			continue
		}
		if len(found) == pageSize {
			answer["nextKey"] = m.ID
			break
		}
		found[m.ID] = describe(m)
	}
	koreafake.Reply(w, http.StatusOK, answer)
}

// Callback implements conformance.Reporting.
func (f *Fake) Callback(request *providers.Request, outcome v1alpha1.Outcome) providers.Callback {
	header := http.Header{"X-Solapi-Event-Name": {"SINGLE-REPORT"}, "X-Solapi-Secret": {webhookDigest}}
	return koreafake.Post(request, header, []koreafake.Object{describe(f.Settled(request, outcome))})
}

// Forge implements conformance.Signing.
func (f *Fake) Forge(callback providers.Callback) providers.Callback {
	callback.Header = http.Header{"X-Solapi-Secret": {strings.Repeat("0", len(webhookDigest))}}
	return callback
}
