package solapi

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
	"github.com/pabal-dev/pabal/providers/korea"
)

// record is a message as replies, lists and webhooks describe it.
type record struct {
	MessageID     string       `json:"messageId"`
	StatusCode    httpx.Scalar `json:"statusCode"`
	StatusMessage string       `json:"statusMessage"`
	Reason        string       `json:"reason"`
	CustomFields  customFields `json:"customFields"`
}

var fates = korea.Codes{
	v1alpha1.OutcomeDelivered: {"4000"},
	// On its way, or else with no word of its fate from the carrier.
	v1alpha1.OutcomeAwaitingReport: {"2000", "3000", "3014", "3048"},
	v1alpha1.OutcomeBadAddress:     {"3010", "3032"},
	v1alpha1.OutcomeOptedOut:       optedOut,
}

func (r *record) fate() providers.Result {
	return fates.Fate(r.MessageID, string(r.StatusCode), cmp.Or(r.StatusMessage, r.Reason))
}

// polling is a provider that asks SOLAPI about each message.
type polling struct{ *provider }

func (p polling) Poll(ctx context.Context, query providers.Query) (providers.Result, error) {
	unknown := providers.Result{Outcome: v1alpha1.OutcomeUnknown}
	filter, err := filterFor(query)
	if err != nil {
		return unknown, err
	}
	const maxPages = 10
	for range maxPages {
		found, err := p.list(ctx, filter)
		if err != nil {
			return unknown, err
		}
		for id, record := range found.Messages {
			if id == query.VendorID || record.CustomFields.Reference == query.Reference {
				record.MessageID = id
				return record.fate(), nil
			}
		}
		if found.NextKey == "" {
			break
		}
		filter.Set("startKey", found.NextKey)
	}
	// Absence proves nothing: the list may lag behind the send.
	return unknown, nil
}

// filterFor finds a message by its id or, after a lost reply, among those that
// went to its recipient around that time: SOLAPI cannot search for our reference.
func filterFor(query providers.Query) (url.Values, error) {
	if query.VendorID != "" {
		return url.Values{"messageId": {query.VendorID}}, nil
	}
	// SOLAPI refuses a clock that is 15 minutes off, and a send takes 5 at most.
	const margin = 20 * time.Minute
	to, err := korea.National(query.To)
	return url.Values{
		"to":        {to},
		"dateType":  {"CREATED"},
		"startDate": {query.ClaimedAt.Add(-margin).UTC().Format(time.RFC3339)},
		"endDate":   {query.ClaimedAt.Add(margin).UTC().Format(time.RFC3339)},
		"limit":     {"50"},
	}, err
}

type page struct {
	fault
	Messages map[string]record `json:"messageList"`
	NextKey  string            `json:"nextKey"`
}

func (p polling) list(ctx context.Context, filter url.Values) (*page, error) {
	reply, err := p.Do(ctx, httpx.Request{Method: http.MethodGet, URL: p.endpoint + "/messages/v4/list?" + filter.Encode(), Header: p.header()})
	if err != nil {
		return nil, err
	}
	var found page
	if json.Unmarshal(reply.Body, &found) != nil || !reply.OK() {
		return nil, korea.CallFailed(reply, found.ErrorCode, found.ErrorMessage)
	}
	return &found, nil
}

// reporting is a provider with a registered webhook. It can still be polled,
// since SOLAPI deactivates a webhook that has failed too often.
type reporting struct {
	polling
	webhookSecret string
}

func (r reporting) ParseReports(_ context.Context, callback providers.Callback) ([]providers.Report, error) {
	digest := sha1.Sum([]byte(r.webhookSecret))
	if r.webhookSecret != "" && !hmac.Equal([]byte(callback.Header.Get("X-Solapi-Secret")), hex.AppendEncode(nil, digest[:])) {
		return nil, providers.ErrForged
	}
	// SOLAPI's own SDKs disagree on whether an item is wrapped in "data".
	var events []struct {
		record
		Data *record `json:"data"`
	}
	if json.Unmarshal(callback.Body, &events) != nil {
		return nil, errors.New("the report must be a JSON array of messages, as a SINGLE-REPORT webhook sends")
	}
	var reports []providers.Report
	for _, event := range events {
		if record := cmp.Or(event.Data, &event.record); korea.IsOurs(record.CustomFields.Reference) {
			reports = append(reports, providers.Report{Reference: record.CustomFields.Reference, Result: record.fate()})
		}
	}
	return reports, nil
}
