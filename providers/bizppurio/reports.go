package bizppurio

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/httpx"
	"github.com/pabal-dev/pabal/providers/korea"
)

// record is one report. A webhook has these names in capitals, which decode alike.
type record struct {
	// ID names the report, and MessageKey the message.
	ID         string       `json:"msgid"`
	MessageKey string       `json:"cmsgid"`
	Reference  string       `json:"refkey"`
	Result     httpx.Scalar `json:"result"`
}

// SMS codes begin with 4, LMS codes with 6 and Alimtalk codes with 7.
var fates = korea.Codes{
	v1alpha1.OutcomeDelivered:      {"4100", "6600", "7000"},
	v1alpha1.OutcomeAwaitingReport: {"7305", "7307", "7461"}, // Uncertain, delayed, in progress.
	// Not 4414, which also covers a line that is only suspended.
	v1alpha1.OutcomeBadAddress: {"4410", "6606", "6622", "6630", "7308"},
	v1alpha1.OutcomeOptedOut:   {"7523"},
}

func ourReports(records ...record) []providers.Report {
	var reports []providers.Report
	for _, r := range records {
		if korea.IsOurs(r.Reference) {
			reports = append(reports, providers.Report{Reference: r.Reference, Result: fates.Fate(r.MessageKey, string(r.Result), "")})
		}
	}
	return reports
}

// reporting is a provider with a registered webhook. Bizppurio signs nothing, so
// the token in the report URL is the only proof of origin.
type reporting struct{ *provider }

func (reporting) ParseReports(_ context.Context, callback providers.Callback) ([]providers.Report, error) {
	var report record
	if json.Unmarshal(callback.Body, &report) != nil {
		return nil, errors.New("the report must be one JSON object, with REFKEY and RESULT")
	}
	return ourReports(report), nil
}

// collecting is a provider whose account has polling enabled.
type collecting struct{ *provider }

const reportsPerPage = 1000

type feedRequest struct {
	Account   string      `json:"account"`
	Confirmed []confirmed `json:"msgid,omitempty"`
}

type confirmed struct {
	ID string `json:"msgid"`
}

func (c collecting) Collect(ctx context.Context, store func([]providers.Report) error) (more bool, err error) {
	records, err := c.feed(ctx, "/v1/result/request", nil)
	if err != nil || len(records) == 0 {
		return false, err
	}
	if reports := ourReports(records...); len(reports) > 0 {
		if err := store(reports); err != nil {
			return false, err
		}
	}
	// Reports that are not ours are confirmed too, or they would fill the page for good.
	ids := make([]confirmed, len(records))
	for i := range records {
		ids[i].ID = records[i].ID
	}
	if _, err := c.feed(ctx, "/v1/result/confirm", ids); err != nil {
		return false, err
	}
	return len(records) >= reportsPerPage, nil
}

func (c collecting) feed(ctx context.Context, path string, ids []confirmed) ([]record, error) {
	body, err := json.Marshal(feedRequest{Account: c.account, Confirmed: ids})
	if err != nil {
		return nil, err
	}
	read, err := c.call(ctx, path, body)
	if err != nil {
		return nil, err
	}
	if read.Code != codeSuccess {
		return nil, korea.CallFailed(read.reply, string(read.Code), read.Description)
	}
	return read.Reports, nil
}
