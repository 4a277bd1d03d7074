package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// Summary gives a batch's phase, reason and counts.
func Summary(records []delivery.Record) v1alpha1.MessageBatchStatus {
	status := v1alpha1.MessageBatchStatus{Total: int32(len(records))}
	var started bool
	var finishedAt time.Time
	for i := range records {
		record := &records[i]
		status.Add(record.Phase, 1)
		started = started || len(record.Attempts) > 0
		if record.FinishedAt.After(finishedAt) {
			finishedAt = record.FinishedAt
		}
	}

	status.Message = fmt.Sprintf("%d of %d sent, %d failed.", status.Sent, status.Total, status.Failed)
	switch open := status.Pending + status.Sending; {
	case open == 0 && status.Sent > 0:
		status.Phase, status.FinishedAt = v1alpha1.PhaseSent, delivery.OptionalTime(finishedAt)
	case open == 0:
		status.Phase, status.FinishedAt = v1alpha1.PhaseFailed, delivery.OptionalTime(finishedAt)
		explain(&status, records, v1alpha1.PhaseFailed)
	case status.Sending > 0:
		status.Phase = v1alpha1.PhaseSending
		explain(&status, records, v1alpha1.PhaseSending)
	case started:
		status.Phase = v1alpha1.PhaseSending
		explain(&status, records, v1alpha1.PhasePending)
	default:
		status.Phase = v1alpha1.PhasePending
		explain(&status, records, v1alpha1.PhasePending)
	}
	return status
}

// explain gives the batch the reason that all of its records in a phase share, if they do.
func explain(status *v1alpha1.MessageBatchStatus, records []delivery.Record, phase v1alpha1.Phase) {
	var first *delivery.Record
	for i := range records {
		if record := &records[i]; record.Phase == phase {
			if first = cmp.Or(first, record); record.Reason != first.Reason {
				return
			}
		}
	}
	if first != nil && first.Reason != "" {
		status.Reason = first.Reason
		status.Message += " " + first.Explain()
	}
}

// ObjectStatus says a phase in the conditions that Flux reads: Ready false alone
// is "in progress", so a failure needs Stalled as well.
func ObjectStatus(before v1alpha1.ObjectStatus, generation int64, phase v1alpha1.Phase, reason v1alpha1.Reason, message string, now time.Time) v1alpha1.ObjectStatus {
	conditions := slices.Clone(before.Conditions)
	condition := metav1.Condition{
		Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse,
		Reason: cmp.Or(string(reason), conditionReasons[phase]), Message: message,
		ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now),
	}
	if phase == v1alpha1.PhaseSent {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&conditions, condition)

	if phase == v1alpha1.PhaseFailed {
		condition.Type, condition.Status = v1alpha1.ConditionStalled, metav1.ConditionTrue
		meta.SetStatusCondition(&conditions, condition)
	} else {
		meta.RemoveStatusCondition(&conditions, v1alpha1.ConditionStalled)
	}
	return v1alpha1.ObjectStatus{ObservedGeneration: generation, Conditions: conditions}
}

// conditionReasons stand in where there is no reason, since a condition must have one.
var conditionReasons = map[v1alpha1.Phase]string{
	v1alpha1.PhasePending: "Pending",
	v1alpha1.PhaseSending: "Sending",
	v1alpha1.PhaseSent:    "Sent",
	v1alpha1.PhaseFailed:  "Failed",
}
