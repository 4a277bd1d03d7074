// Package nhncloudfake is a strict stand-in for NHN Cloud's SMS and KakaoTalk Bizmessage, for tests.
package nhncloudfake

import (
	"errors"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/korea"
	"github.com/pabal-dev/pabal/providers/korea/koreafake"
)

const (
	smsAppKey, smsSecretKey           = "FakeSmsAppKey001", "SmsKey01"
	alimtalkAppKey, alimtalkSecretKey = "FakeKakaoAppKey1", "KakaoK01"
	webhookSignature                  = "typed into the console"
)

var advertisement = regexp.MustCompile(`(?s)^\(광고\).*무료 ?(수신)? ?거부\]? ?080[0-9-]+$`)

var refusalCodes = map[v1alpha1.Channel]map[v1alpha1.Outcome]string{
	v1alpha1.ChannelSMS: {
		v1alpha1.OutcomeVendorError: "-2021", v1alpha1.OutcomeRejected: "-2023", v1alpha1.OutcomeOptedOut: "-6001",
		v1alpha1.OutcomeBadAddress: "-2019", v1alpha1.OutcomeAccountFault: "-2312",
	},
	v1alpha1.ChannelAlimtalk: {
		v1alpha1.OutcomeRejected: "-2019", v1alpha1.OutcomeBadAddress: "-4019", v1alpha1.OutcomeAccountFault: "-1027",
	},
}

func refusalFor(channel v1alpha1.Channel, outcome v1alpha1.Outcome) koreafake.Refusal {
	if code := refusalCodes[channel][outcome]; code != "" {
		return koreafake.Refusal{Status: http.StatusOK, Code: code}
	}
	return koreafake.Refusal{}
}

// Fake is both products on loopback. Callback needs Reports set to Callback before Configure.
type Fake struct {
	*koreafake.Agency
	url string
}

// New starts a fake that stops when the spec ends.
func New() *Fake {
	f := &Fake{Agency: koreafake.NewAgency(koreafake.Dialect{
		Refusal:      refusalFor,
		Delivered:    map[korea.Kind]string{korea.SMS: "1000", korea.LMS: "1000", korea.Alimtalk: "1000"},
		Undelivered:  map[korea.Kind]string{korea.SMS: "3005", korea.LMS: "3005", korea.Alimtalk: "3019"},
		SubjectBytes: 40,
	})}
	mux := http.NewServeMux()
	for kind, path := range map[korea.Kind]string{
		korea.SMS:      "/sms/v3.0/appKeys/{appKey}/sender/sms",
		korea.LMS:      "/sms/v3.0/appKeys/{appKey}/sender/mms",
		korea.Alimtalk: "/alimtalk/v2.3/appkeys/{appKey}/messages",
	} {
		mux.Handle("POST "+path, f.HandleSend(f.keyed(kind, f.send)))
		mux.Handle("GET "+path, f.keyed(kind, f.list))
	}
	for kind, path := range map[korea.Kind]string{korea.SMS: "ad-sms", korea.LMS: "ad-mms"} {
		mux.Handle("POST /sms/v3.0/appKeys/{appKey}/sender/"+path, f.HandleSend(f.keyed(kind, f.send)))
	}
	f.url = conformance.Serve(mux).URL
	return f
}

// Configure implements conformance.Fake.
func (f *Fake) Configure(config *providers.Config) {
	f.Enrol(config)
	config.Secret = providers.Secret{
		"smsAppKey": []byte(smsAppKey), "smsSecretKey": []byte(smsSecretKey),
		"alimtalkAppKey": []byte(alimtalkAppKey), "alimtalkSecretKey": []byte(alimtalkSecretKey),
		"webhookSignature": []byte(webhookSignature),
	}
	config.Spec.NHNCloud = &v1alpha1.NHNCloudSettings{
		From: koreafake.From, SenderKey: koreafake.SenderKey, Reports: f.Reports, Endpoint: v1alpha1.URL(f.url),
	}
}

// RequiredKeys implements conformance.Authenticating.
func (f *Fake) RequiredKeys() []string {
	return []string{string(f.Channel) + "AppKey", string(f.Channel) + "SecretKey"}
}

func header(code int, message string) koreafake.Object {
	return koreafake.Object{"isSuccessful": code == 0, "resultCode": code, "resultMessage": message}
}

func fail(w http.ResponseWriter, code int, message string) {
	koreafake.Reply(w, http.StatusOK, koreafake.Object{"header": header(code, message), "body": nil})
}

func (f *Fake) keyed(kind korea.Kind, next func(http.ResponseWriter, *http.Request, korea.Kind)) http.HandlerFunc {
	appKey, secretKey := smsAppKey, smsSecretKey
	if kind == korea.Alimtalk {
		appKey, secretKey = alimtalkAppKey, alimtalkSecretKey
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if f.Revoked() || r.PathValue("appKey") != appKey || r.Header.Get("X-Secret-Key") != secretKey {
			fail(w, -1000, "Invalid appKey "+r.PathValue("appKey"))
			return
		}
		next(w, r, kind)
	}
}

func read(r *http.Request, kind korea.Kind) (koreafake.Message, error) {
	var in struct {
		Title         string `json:"title"`
		Body          string `json:"body"`
		SendNo        string `json:"sendNo"`
		SenderKey     string `json:"senderKey"`
		TemplateCode  string `json:"templateCode"`
		RecipientList []struct {
			RecipientNo          string            `json:"recipientNo"`
			RecipientGroupingKey string            `json:"recipientGroupingKey"`
			TemplateParameter    map[string]string `json:"templateParameter"`
			ResendParameter      struct {
				IsResend *bool `json:"isResend"`
			} `json:"resendParameter"`
		} `json:"recipientList"`
	}
	if err := koreafake.Decode(r, &in); err != nil || len(in.RecipientList) != 1 {
		return koreafake.Message{}, errors.Join(err, errors.New("send to one recipient"))
	}
	to := in.RecipientList[0]
	message := koreafake.Message{
		Kind: kind, From: in.SendNo, To: to.RecipientNo, Subject: in.Title, Text: in.Body, Reference: to.RecipientGroupingKey,
		SenderKey: in.SenderKey, TemplateCode: in.TemplateCode, Variables: to.TemplateParameter,
	}
	resend := to.ResendParameter.IsResend
	switch {
	case strings.Contains(r.URL.Path, "/ad-") != advertisement.MatchString(in.Body):
		return message, errors.New("a text that is marked as advertising goes by the paths for advertising, and no other does")
	case kind == korea.LMS && in.Title == "":
		return message, errors.New("an LMS needs a title")
	case kind == korea.Alimtalk && (resend == nil || *resend || in.Body != "" || in.SendNo != ""):
		return message, errors.New("an Alimtalk message must have no SMS fields, and NHN Cloud's own fallback switched off")
	case kind == korea.Alimtalk && message.Variables == nil:
		message.Variables = map[string]string{}
	}
	return message, nil
}

func (f *Fake) send(w http.ResponseWriter, r *http.Request, kind korea.Kind) {
	message, err := read(r, kind)
	if err != nil {
		fail(w, -9997, err.Error())
		return
	}
	if refusal, refusing := f.Refusing(); refusing {
		code, _ := strconv.Atoi(refusal.Code)
		koreafake.Reply(w, refusal.Status, receipt(message, code, "Failed to send to "+message.To))
		return
	}
	if message.ID, err = f.Take(message); err != nil {
		fail(w, 4, err.Error())
		return
	}
	koreafake.Reply(w, http.StatusOK, receipt(message, 0, "SUCCESS"))
}

// receipt hides a recipient's refusal: SMS behind a successful header, Alimtalk behind a general one.
func receipt(message koreafake.Message, code int, words string) koreafake.Object {
	results := []koreafake.Object{{"recipientSeq": 1, "recipientNo": message.To, "resultCode": code, "resultMessage": words}}
	answer := koreafake.Object{"header": header(0, "SUCCESS")}
	if message.Kind != korea.Alimtalk {
		answer["body"] = koreafake.Object{"data": koreafake.Object{"requestId": message.ID, "statusCode": "2", "sendResultList": results}}
		return answer
	}
	if code != 0 {
		answer["header"] = header(-1031, "All of receivers are failed to send.")
	}
	answer["message"] = koreafake.Object{"requestId": message.ID, "sendResults": results}
	return answer
}

func describe(message koreafake.Message) koreafake.Object {
	item := koreafake.Object{"requestId": message.ID, "recipientSeq": 1, "recipientNo": message.To, "recipientGroupingKey": message.Reference}
	if message.Code != "" {
		item["resultCode"] = message.Code
	}
	return item
}

func (f *Fake) list(w http.ResponseWriter, r *http.Request, kind korea.Kind) {
	query, layout := r.URL.Query(), time.DateTime
	if kind == korea.Alimtalk {
		layout = "2006-01-02 15:04"
	}
	start, startErr := time.ParseInLocation(layout, query.Get("startCreateDate"), korea.Zone)
	end, endErr := time.ParseInLocation(layout, query.Get("endCreateDate"), korea.Zone)
	if !query.Has("requestId") && (startErr != nil || endErr != nil || end.Sub(start) > 30*24*time.Hour) {
		fail(w, -2011, "Give a requestId or a range of dates.")
		return
	}
	items := []koreafake.Object{}
	for _, m := range f.Messages() {
		searched := m.Reference == query.Get("recipientGroupingKey") && m.Created.After(start) && m.Created.Before(end)
		if m.Kind != kind || (m.ID != query.Get("requestId") && !searched) {
			continue
		}
		item := describe(m)
		switch {
		case kind == korea.Alimtalk:
			item["messageStatus"] = "COMPLETED"
		case m.Code == "":
			item["msgStatus"] = "2"
		default:
			item["msgStatus"] = "3"
		}
		items = append(items, item)
	}
	answer := koreafake.Object{"header": header(0, "SUCCESS")}
	if kind == korea.Alimtalk {
		answer["messageSearchResultResponse"] = koreafake.Object{"messages": items, "totalCount": len(items)}
	} else {
		answer["body"] = koreafake.Object{"data": items, "totalCount": len(items)}
	}
	koreafake.Reply(w, http.StatusOK, answer)
}

// Callback implements conformance.Reporting.
func (f *Fake) Callback(request *providers.Request, outcome v1alpha1.Outcome) providers.Callback {
	message := f.Settled(request, outcome)
	hook, product := describe(message), "SMS"
	if message.Kind == korea.Alimtalk {
		hook["kakaoMessageType"], product = "ALIMTALK_NORMAL", "KakaoTalk Bizmessage"
	} else {
		hook["messageStatus"] = "COMPLETED"
	}
	return koreafake.Post(request, http.Header{"X-Toast-Webhook-Signature": {webhookSignature}}, koreafake.Object{
		"hooksId": "H1", "productName": product, "event": "MESSAGE_RESULT_UPDATE", "hooks": []koreafake.Object{hook},
	})
}

// Forge implements conformance.Signing.
func (f *Fake) Forge(callback providers.Callback) providers.Callback {
	callback.Header = http.Header{}
	return callback
}
