package delivery

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Status is the record as users see it. FromStatus gives the record back.
func (r *Record) Status() v1alpha1.DeliveryStatus {
	decisive, _ := r.Decisive()
	status := v1alpha1.DeliveryStatus{
		Phase: r.Phase, Reason: r.Reason, Message: r.Explain(),
		Provider: decisive.Provider.Name, ProviderMessageID: decisive.VendorID,
		PossibleDuplicate: r.PossibleDuplicate,
		NextAttemptAt:     OptionalTime(r.NextAttemptAt),
		SentAt:            OptionalTime(r.SentAt),
		DeliveredAt:       OptionalTime(r.DeliveredAt),
		FinishedAt:        OptionalTime(r.FinishedAt),
	}
	for _, a := range r.Attempts {
		status.Attempts = append(status.Attempts, v1alpha1.Attempt{
			Claim: a.Claim, Time: metav1.NewMicroTime(a.Time), Channel: a.Channel, Fallback: a.Step,
			Provider: a.Provider.Name, Shared: a.Provider.Shared,
			Outcome: a.Outcome, Code: a.Code, ProviderMessageID: a.VendorID,
		})
	}
	progress := v1alpha1.Progress{
		Claims: r.Claims, Claimant: r.Claimant, Deadline: OptionalTime(r.Deadline), Fallback: r.Step,
		Spent: r.Spent, Refunds: r.Refunds, BlockedSince: OptionalTime(r.BlockedSince), DeferredSeconds: r.DeferredSeconds,
	}
	if progress != (v1alpha1.Progress{}) {
		status.Progress = &progress
	}
	return status
}

// FromStatus reads the record out of a status.
func FromStatus(status *v1alpha1.DeliveryStatus) Record {
	progress := cmp.Or(status.Progress, &v1alpha1.Progress{})
	r := Record{
		Phase: cmp.Or(status.Phase, v1alpha1.PhasePending), Reason: status.Reason,
		PossibleDuplicate: status.PossibleDuplicate,
		Claims:            progress.Claims, Claimant: progress.Claimant,
		Step: progress.Fallback, Spent: progress.Spent, Refunds: progress.Refunds, DeferredSeconds: progress.DeferredSeconds,
		NextAttemptAt: timeOrZero(status.NextAttemptAt),
		Deadline:      timeOrZero(progress.Deadline),
		BlockedSince:  timeOrZero(progress.BlockedSince),
		SentAt:        timeOrZero(status.SentAt),
		DeliveredAt:   timeOrZero(status.DeliveredAt),
		FinishedAt:    timeOrZero(status.FinishedAt),
	}
	if status.Message != Sentence(r.Phase, r.Reason) {
		r.Detail = status.Message
	}
	for _, a := range status.Attempts {
		r.Attempts = append(r.Attempts, Attempt{
			Claim: a.Claim, Time: a.Time.Time, Channel: a.Channel, Step: a.Fallback,
			Provider: ProviderID{Name: a.Provider, Shared: a.Shared},
			Outcome:  a.Outcome, Code: a.Code, VendorID: a.ProviderMessageID,
		})
	}
	return r
}

// OptionalTime is nil for the zero time.
func OptionalTime(t time.Time) *metav1.MicroTime {
	if t.IsZero() {
		return nil
	}
	return &metav1.MicroTime{Time: t}
}

func timeOrZero(t *metav1.MicroTime) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.Time
}
