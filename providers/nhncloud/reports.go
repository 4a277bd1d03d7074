package nhncloud

import (
	"cmp"
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
	"github.com/pabal-dev/pabal/providers/korea"
)

// record is a message as the lists and webhooks of both products describe it.
type record struct {
	RequestID   string `json:"requestId"`
	GroupingKey string `json:"recipientGroupingKey"`
	// MisspeltKey is how the sample of the SMS webhook has it.
	MisspeltKey   string       `json:"recipientGropuingKey"`
	StatusNumber  httpx.Scalar `json:"msgStatus"`
	Status        string       `json:"messageStatus"`
	ResultCode    httpx.Scalar `json:"resultCode"`
	ResultMeaning string       `json:"resultCodeName"`
	Recipient     string       `json:"recipientNo"`
}

func (r *record) reference() string { return cmp.Or(r.GroupingKey, r.MisspeltKey) }

func (r *record) fate(fates korea.Codes) providers.Result {
	code := string(r.ResultCode)
	switch status := cmp.Or(r.Status, string(r.StatusNumber)); status {
	case "1", "2", "7", "5", "DUPLICATED": // Still waiting, or a repeat of one that went out.
		code = ""
	case "0", "4", "6", "FAILED", "CANCEL", "FAILED_AD": // It may have ended before a carrier could give a code.
		code = cmp.Or(code, "status "+status)
	}
	return fates.Fate(r.RequestID, code, r.ResultMeaning)
}

// polling is a provider that asks NHN Cloud about each message.
type polling struct{ *provider }

func (p polling) Poll(ctx context.Context, query providers.Query) (providers.Result, error) {
	// Absence proves nothing either: the lists may lag behind the send.
	unknown := providers.Result{Outcome: v1alpha1.OutcomeUnknown}
	product, err := p.subscription(query.Channel)
	if err != nil {
		return unknown, err
	}
	for _, path := range product.lists {
		records, err := p.list(ctx, product, path+"?"+product.filterFor(query).Encode())
		if err != nil {
			return unknown, err
		}
		for _, record := range records {
			if record.reference() == query.Reference {
				return record.fate(product.fates), nil
			}
		}
	}
	return unknown, nil
}

// filterFor finds a message by its id or, after a lost reply, by our reference.
func (p *product) filterFor(query providers.Query) url.Values {
	if query.VendorID != "" {
		return url.Values{"requestId": {query.VendorID}}
	}
	// The dates' zone is not documented, and a day either way makes it not matter.
	const margin = 24 * time.Hour
	claimedAt := query.ClaimedAt.In(korea.Zone)
	return url.Values{
		"recipientGroupingKey": {query.Reference},
		"startCreateDate":      {claimedAt.Add(-margin).Format(p.dateLayout)},
		"endCreateDate":        {claimedAt.Add(margin).Format(p.dateLayout)},
	}
}

func (p polling) list(ctx context.Context, product *subscription, pathAndQuery string) ([]record, error) {
	reply, err := p.Do(ctx, httpx.Request{Method: http.MethodGet, URL: product.url + pathAndQuery, Header: product.header()})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Header verdict `json:"header"`
		SMS    struct {
			Data []record `json:"data"`
		} `json:"body"`
		Alimtalk struct {
			Messages []record `json:"messages"`
		} `json:"messageSearchResultResponse"`
	}
	if json.Unmarshal(reply.Body, &answer) != nil || answer.Header.Code != codeSuccess {
		return nil, korea.CallFailed(reply, string(answer.Header.Code), answer.Header.Message)
	}
	return append(answer.SMS.Data, answer.Alimtalk.Messages...), nil
}

// reporting is a provider with registered webhooks. It can still be polled,
// since NHN Cloud does not promise to repeat a callback.
type reporting struct {
	polling
	// signature is a fixed string, in spite of its name.
	signature string
}

func (r reporting) ParseReports(_ context.Context, callback providers.Callback) ([]providers.Report, error) {
	// The console checks an address before it registers it, with a request that is not documented.
	if len(callback.Body) == 0 {
		return nil, nil
	}
	if r.signature != "" && !hmac.Equal([]byte(callback.Header.Get("X-Toast-Webhook-Signature")), []byte(r.signature)) {
		return nil, providers.ErrForged
	}
	var webhook struct {
		Product string   `json:"productName"`
		Event   string   `json:"event"`
		Hooks   []record `json:"hooks"`
	}
	if json.Unmarshal(callback.Body, &webhook) != nil {
		return nil, errors.New("the report must be a JSON object with a list of hooks")
	}
	if webhook.Event == "UNSUBSCRIBE" {
		return optOuts(webhook.Hooks), nil
	}
	if webhook.Event != "MESSAGE_RESULT_UPDATE" {
		return nil, nil
	}
	product := products[v1alpha1.ChannelAlimtalk]
	if webhook.Product == "SMS" {
		product = products[v1alpha1.ChannelSMS]
	}
	var reports []providers.Report
	for _, hook := range webhook.Hooks {
		if korea.IsOurs(hook.reference()) {
			reports = append(reports, providers.Report{Reference: hook.reference(), Result: hook.fate(product.fates)})
		}
	}
	return reports, nil
}

// optOuts are the calls to the project's 080 number, which name no message.
func optOuts(hooks []record) []providers.Report {
	var reports []providers.Report
	for _, hook := range hooks {
		if to, err := content.NormalizeAddress(v1alpha1.ChannelSMS, hook.Recipient, content.RegionKorea); err == nil {
			reports = append(reports, providers.Report{To: to, Result: providers.Result{Objection: delivery.Unsubscribed}})
		}
	}
	return reports
}
