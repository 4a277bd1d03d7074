package providers

import (
	"crypto/tls"
	"errors"
	"fmt"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/destination"
)

// Accepted is the result of a send that the vendor took.
func Accepted(vendorID string, awaitReport bool) Result {
	if awaitReport {
		return Result{Outcome: v1alpha1.OutcomeAwaitingReport, VendorID: vendorID}
	}
	return Result{Outcome: v1alpha1.OutcomeAccepted, VendorID: vendorID}
}

// Refuse is the result for content that the vendor would not take, so that it is not called.
func Refuse(cause error) Result {
	return Result{Outcome: v1alpha1.OutcomeRejected, Detail: cause.Error()}
}

// Unsuited is Refuse for what this provider cannot send, though another of the channel might.
func Unsuited(cause error) Result {
	result := Refuse(cause)
	result.Unsuited = true
	return result
}

// OverLimit refuses content that is too large, and names the limit.
func OverLimit(what string, size, limit int, unit string) Result {
	result := Refuse(fmt.Errorf("the %s has %d %s, and the vendor's limit is %d", what, size, unit, limit))
	result.TooLarge = true
	return result
}

// NotConnected is the result of a failure before any of the message left.
func NotConnected(cause error) Result {
	var refused *destination.RefusedError
	var certificate *tls.CertificateVerificationError
	switch {
	case errors.As(cause, &refused):
		return Result{Outcome: v1alpha1.OutcomeAccountFault, Code: CodeDestinationRefused, Detail: refused.Error()}
	case errors.As(cause, &certificate):
		return Result{Outcome: v1alpha1.OutcomeAccountFault, Detail: certificate.Error()}
	default:
		return Result{Outcome: v1alpha1.OutcomeNotReached, Detail: "The vendor could not be reached: " + cause.Error()}
	}
}

// CodeDestinationRefused is the code of a result for which the destination guard refused to connect.
const CodeDestinationRefused = "DestinationRefused"

// NoAnswer is the result of a failure after the message may have left.
func NoAnswer(cause error) Result {
	return Result{Outcome: v1alpha1.OutcomeUnknown, Detail: "The request left and no answer came back: " + cause.Error()}
}

// Ours returns the reports whose reference is one of ours, or that name no message. An
// account's reports may also be about what other systems sent through it.
func Ours(reports []Report) []delivery.Report {
	var ours []delivery.Report
	for _, report := range reports {
		if reference, err := delivery.ParseReference(report.Reference); err == nil {
			ours = append(ours, delivery.Report{Reference: reference, Result: report.Result})
		} else if report.To != "" {
			ours = append(ours, delivery.Report{To: report.To, Result: report.Result})
		}
	}
	return ours
}
