package nhncloud

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
	"github.com/pabal-dev/pabal/providers/korea"
)

// product is one of two services, each with its own host, keys and meaning of a code.
type product struct {
	host, prefix            string
	appKeyKey, secretKeyKey string
	// lists are the paths at which a sent message may be found.
	lists      []string
	dateLayout string
	// refusals are the codes of a send that do not mean Rejected, and fates
	// those of a result that do not mean Undelivered.
	refusals, fates korea.Codes
}

// A POST to one of these paths sends, and a GET lists what was sent.
const (
	smsPath      = "/sender/sms"
	lmsPath      = "/sender/mms"
	alimtalkPath = "/messages"
)

// advertisingPaths send too, but not to those who have called the 080 number. What they send is listed with the rest.
var advertisingPaths = map[korea.Kind]string{korea.SMS: "/sender/ad-sms", korea.LMS: "/sender/ad-mms"}

var products = map[v1alpha1.Channel]*product{
	v1alpha1.ChannelSMS: {
		host: "https://sms.api.nhncloudservice.com", prefix: "/sms/v3.0/appKeys/",
		appKeyKey: SMSAppKeyKey, secretKeyKey: SMSSecretKeyKey,
		lists: []string{smsPath, lmsPath}, dateLayout: time.DateTime,
		refusals: korea.Codes{
			v1alpha1.OutcomeVendorError: {"-2021"},
			v1alpha1.OutcomeUnknown:     {"-9999"},
			v1alpha1.OutcomeBadAddress:  {"-2018", "-2019"},
			v1alpha1.OutcomeOptedOut:    {"-6001"},
			v1alpha1.OutcomeAccountFault: {
				"-1000", "-1001", "-1002", "-1003", "-1004", "-1007", "-1008", // The keys, project or source address.
				"-9995", "-9998", // The endpoint.
				"-2312", "-2313", // The sender number.
				"-2052", "-6000", "-6004", // The monthly quota, and the 080 service.
			},
		},
		fates: korea.Codes{
			v1alpha1.OutcomeDelivered:      {"1000"},
			v1alpha1.OutcomeAwaitingReport: {"E915"}, // Held back because the same text has just gone out.
			v1alpha1.OutcomeBadAddress:     {"1002", "3001", "3003"},
		},
	},
	v1alpha1.ChannelAlimtalk: {
		host: "https://kakaotalk-bizmessage.api.nhncloudservice.com", prefix: "/alimtalk/v2.3/appkeys/",
		appKeyKey: AlimtalkAppKeyKey, secretKeyKey: AlimtalkSecretKeyKey,
		lists: []string{alimtalkPath}, dateLayout: "2006-01-02 15:04",
		refusals: korea.Codes{
			v1alpha1.OutcomeUnknown:    {"-9999"},
			v1alpha1.OutcomeBadAddress: {"-4019"},
			v1alpha1.OutcomeAccountFault: {
				"-1000", "-1001", "-4004", "-4005", // The keys.
				"-1006", "-1014", "-1027", "-2017", // The sender profile.
				"-1002", "-1003", "-1017", "-1030", // The set-up, daily quota and identity check.
			},
		},
		fates: korea.Codes{
			v1alpha1.OutcomeDelivered:      {"1000", "MRC01"},
			v1alpha1.OutcomeAwaitingReport: {"3005", "4000", "4001"}, // Sent, and not acknowledged so far.
			v1alpha1.OutcomeBadAddress:     {"1020", "3008"},
		},
	},
}

// subscription is a product with an account's keys.
type subscription struct {
	*product
	url       string
	secretKey string
}

func (p *product) subscribe(config providers.Config) (*subscription, error) {
	appKey, err := httpx.Credential(config.Secret, p.appKeyKey)
	if err != nil {
		return nil, err
	}
	secretKey, err := httpx.Credential(config.Secret, p.secretKeyKey)
	if err != nil {
		return nil, err
	}
	host := strings.TrimSuffix(config.Spec.NHNCloud.Endpoint.Or(p.host), "/")
	return &subscription{product: p, url: host + p.prefix + url.PathEscape(appKey), secretKey: secretKey}, nil
}

func (s *subscription) header() http.Header {
	return http.Header{"Content-Type": {"application/json;charset=UTF-8"}, "X-Secret-Key": {s.secretKey}}
}
