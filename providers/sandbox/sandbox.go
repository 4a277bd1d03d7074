// Package sandbox prints what it would send, and sends nothing.
package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
)

// Vendor is the registry's entry.
var Vendor = providers.Vendor{
	Name:     "sandbox",
	Channels: v1alpha1.Channels(),
	Selected: func(settings *v1alpha1.VendorSettings) bool { return settings.Sandbox != nil },
	New: func(config providers.Config) (providers.Provider, error) {
		p := &provider{name: config.Name, settings: config.Spec.Sandbox, output: config.Output}
		if p.settings.ReportAfter != nil {
			return asynchronous{p}, nil
		}
		return p, nil
	},
}

var (
	// reported are the outcomes that a real vendor would give in a report.
	reported = []v1alpha1.Outcome{
		v1alpha1.OutcomeDelivered, v1alpha1.OutcomeUndelivered, v1alpha1.OutcomeBounced,
	}
	immediate = []v1alpha1.Outcome{
		v1alpha1.OutcomeAccepted, v1alpha1.OutcomeNotReached, v1alpha1.OutcomeThrottled, v1alpha1.OutcomeAccountFault,
		v1alpha1.OutcomeVendorError, v1alpha1.OutcomeRejected, v1alpha1.OutcomeBadAddress, v1alpha1.OutcomeUnknown,
		v1alpha1.OutcomeOptedOut,
	}
	// objections are asked for as outcomes are. The message is delivered, and its recipient then objects.
	objections = []v1alpha1.Outcome{v1alpha1.Outcome(delivery.Complained), v1alpha1.Outcome(delivery.Unsubscribed)}
)

type provider struct {
	name     string
	settings *v1alpha1.SandboxSettings
	output   io.Writer
}

func (p *provider) Send(_ context.Context, request *providers.Request) providers.Result {
	later := p.settings.ReportAfter != nil
	outcome := cmp.Or(requested(request), p.settings.Outcome, v1alpha1.OutcomeAccepted)
	if later && outcome == v1alpha1.OutcomeAccepted {
		outcome = v1alpha1.OutcomeDelivered
	}
	objects := later && slices.Contains(objections, outcome)
	if !slices.Contains(immediate, outcome) && !slices.Contains(reported, outcome) && !objects {
		return providers.Refuse(fmt.Errorf("content.data.sandbox must be one of %v, or with reportAfter one of %v", slices.Concat(immediate, reported), objections))
	}
	if _, err := io.WriteString(p.output, p.describe(request, outcome)); err != nil {
		return providers.NotConnected(err)
	}
	// The id carries the outcome, so that a report outlives a restart as a vendor's does.
	id := string(outcome) + "." + request.Reference
	if objects || (later && slices.Contains(reported, outcome)) {
		return providers.Accepted(id, true)
	}
	return result(outcome, id)
}

func result(outcome v1alpha1.Outcome, id string) providers.Result {
	if slices.Contains(objections, outcome) {
		return providers.Result{Outcome: v1alpha1.OutcomeDelivered, VendorID: id, Objection: delivery.Objection(outcome)}
	}
	if outcome == v1alpha1.OutcomeAccepted || outcome == v1alpha1.OutcomeDelivered {
		return providers.Result{Outcome: outcome, VendorID: id}
	}
	return providers.Result{Outcome: outcome, Code: "sandbox", Detail: fmt.Sprintf("The sandbox was asked for the outcome %s.", outcome)}
}

func requested(request *providers.Request) v1alpha1.Outcome {
	var data struct {
		Sandbox v1alpha1.Outcome `json:"sandbox"`
	}
	if request.Content.Data == nil || json.Unmarshal(request.Content.Data.Raw, &data) != nil {
		return ""
	}
	return data.Sandbox
}

// describe quotes every text, so that none can forge a line or steer the terminal.
func (p *provider) describe(request *providers.Request, outcome v1alpha1.Outcome) string {
	var line strings.Builder
	fmt.Fprintf(&line, "sandbox %s: %s by %s", p.name, request.ID, request.Channel)
	if request.Sensitive {
		return fmt.Sprintf("%s, text withheld as sensitive: %s\n", line.String(), outcome)
	}
	text := request.Content
	for _, field := range [][2]string{
		{"to", request.To}, {"subject", text.Subject}, {"body", text.Body}, {"html", text.HTML}, {"url", text.URL},
		{"unsubscribe", request.UnsubscribeURL},
	} {
		if field[1] != "" {
			fmt.Fprintf(&line, " %s=%q", field[0], field[1])
		}
	}
	if text.Data != nil {
		fmt.Fprintf(&line, " data=%q", text.Data.Raw)
	}
	return fmt.Sprintf("%s: %s\n", line.String(), outcome)
}

// asynchronous is a sandbox that has to be asked for the outcome.
type asynchronous struct{ *provider }

func (asynchronous) Traits() providers.Traits { return providers.Traits{Polling: true} }

func (a asynchronous) Poll(_ context.Context, query providers.Query) (providers.Result, error) {
	outcome, _, found := strings.Cut(query.VendorID, ".")
	switch {
	case !found:
		return providers.Result{Outcome: v1alpha1.OutcomeUnknown}, nil
	case time.Since(query.ClaimedAt) < a.settings.ReportAfter.Or(0):
		return providers.Accepted(query.VendorID, true), nil
	default:
		return result(v1alpha1.Outcome(outcome), query.VendorID), nil
	}
}
