package manage

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/reporter"
)

// The obstacles that only a Resender meets.
const (
	obstacleNotFailed Obstacle = "NotFailed"
	obstacleRetried   Obstacle = "Retried"
	obstacleNoText    Obstacle = "NoText"
)

// RetryPlan says what a retry would meet.
type RetryPlan struct {
	RetriedAs string            `json:"retriedAs,omitempty" doc:"The id of the retry, if there has been one."`
	Obstacle  Obstacle          `json:"obstacle,omitempty" enum:"NotFailed,Retried,NoText,Sensitive,Invalid,Duplicate,Expired" doc:"Why it cannot be sent again. Only Expired can be mended, by a new expiresAt."`
	Include   []v1alpha1.Reason `json:"include,omitempty" doc:"What the retry must include, to say that its harm is accepted."`
}

// Plan changes nothing.
func (r *Resender) Plan(ctx context.Context, failed *reporter.Specified) (plan RetryPlan, err error) {
	marks := marksOn(failed.Object)
	retried, decision := slices.Contains(marks.retried, failed.ID.Index), marks.decisionOn(failed.ID.Index)
	if failed.Object == nil || retried || decision != nil {
		plan.RetriedAs, err = r.findRetry(ctx, failed)
	}
	switch {
	case err != nil && (failed.Object == nil || !errors.Is(err, reporter.ErrIncomplete)): // A live object's marks are enough.
		return plan, err
	case plan.RetriedAs != "" || retried || len(decision) > 1: // A decision on several is for `pabal retry` to carry out, with its expiry.
		plan.Obstacle = obstacleRetried
		return plan, nil
	case failed.Record.Phase != v1alpha1.PhaseFailed:
		return RetryPlan{Obstacle: obstacleNotFailed}, nil
	case failed.NeverWritten():
		return RetryPlan{Obstacle: obstacleNoText}, nil
	}
	for {
		objection := (&RetryRules{Include: plan.Include}).judge(&failed.Entry, &failed.Record, time.Now())
		if objection.unless == "" {
			plan.Obstacle = objection.obstacle
			return plan, nil
		}
		plan.Include = append(plan.Include, objection.unless)
	}
}

// findRetry returns the id of a delivery's retry, or "".
func (r *Resender) findRetry(ctx context.Context, failed *reporter.Specified) (string, error) {
	source, index := sourceOf(failed), failed.ID.Index
	// The name also finds what was stored a moment ago, and the key what was copied with others.
	for _, filter := range []v1alpha1.HistoryFilter{{ID: retryName(source, []int{index})}, {Key: retryKey(source, index)}} {
		found, err := r.Reporter.Search(ctx, failed.Namespace, filter)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(found.Items, func(again v1alpha1.Delivery) bool { return again.Reason != v1alpha1.ReasonDuplicate }); i >= 0 {
			return found.Items[i].ID, nil
		}
	}
	return "", nil
}

func sourceOf(failed *reporter.Specified) metav1.Object {
	return &metav1.ObjectMeta{Namespace: failed.Namespace, Name: failed.ID.Name, UID: types.UID(failed.UID.String())}
}
