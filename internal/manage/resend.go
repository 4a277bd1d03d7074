package manage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/bulk"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/reporter"
	"github.com/pabal-dev/pabal/internal/store"
)

// ErrNotResent is followed by why.
var ErrNotResent = errors.New("it is not sent again")

// Resender is the operator's retry of one delivery, which may be archived. It names and
// marks as Target.Retry does, so neither repeats what the other has done.
type Resender struct {
	Reporter *reporter.Reporter
	Writer   client.Writer
}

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
	earlier, err := r.Reporter.Search(ctx, failed.Namespace, v1alpha1.HistoryFilter{ID: nameOfRetry(failed), Limit: 1})
	switch {
	case err != nil && (failed.Object == nil || !errors.Is(err, reporter.ErrIncomplete)): // A live object's marks are enough.
		return plan, err
	case len(earlier.Items) > 0:
		return RetryPlan{Obstacle: obstacleRetried, RetriedAs: earlier.Items[0].ID}, nil
	case failed.Object != nil && slices.Contains(append(indexesIn(failed.Object, bulk.RetriedAnnotation), indexesIn(failed.Object, retryingAnnotation)...), failed.ID.Index):
		return RetryPlan{Obstacle: obstacleRetried}, nil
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

// Resend returns the id of the retry, which is the same however often it is asked for.
func (r *Resender) Resend(ctx context.Context, failed *reporter.Specified, rules RetryRules) (string, error) {
	plan, err := r.Plan(ctx, failed)
	switch objection := rules.judge(&failed.Entry, &failed.Record, time.Now()); {
	case err != nil:
		return "", err
	case plan.RetriedAs != "":
		return plan.RetriedAs, r.mark(ctx, failed)
	case plan.Obstacle == obstacleRetried:
		return "", fmt.Errorf("%w: it has been already", ErrNotResent)
	case plan.Obstacle == obstacleNotFailed:
		return "", fmt.Errorf("%w: it is %s", ErrNotResent, failed.Record.Phase)
	case plan.Obstacle == obstacleNoText:
		return "", fmt.Errorf("%w: its text was never written; send a new notification", ErrNotResent)
	case objection.why != "":
		return "", fmt.Errorf("%w: %s", ErrNotResent, objection.say("to include", "expiresAt"))
	case !r.Reporter.Store.Budget().Admits(failed.Namespace, failed.Entry.Priority):
		return "", collector.ErrStoreFull
	}
	again, err := rules.copyEntry(failed)
	if err != nil {
		return "", err
	}
	if err := client.IgnoreAlreadyExists(r.Reporter.Store.Create(ctx, again)); err != nil {
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && (apierrors.IsForbidden(err) || apierrors.IsInvalid(err)) {
			return "", &collector.RefusedError{StatusError: status}
		}
		return "", fmt.Errorf("storing the retry: %w", err)
	}
	return again.Name, r.mark(context.WithoutCancel(ctx), failed)
}

func nameOfRetry(failed *reporter.Specified) string {
	return retryName(&metav1.ObjectMeta{Name: failed.ID.Name, UID: types.UID(failed.UID.String())}, []int{failed.ID.Index})
}

func indexesIn(object client.Object, annotation string) []int {
	return bulk.ParseRanges(object.GetAnnotations()[annotation])
}

// mark keeps a later retry of the whole object from sending the delivery a third time.
func (r *Resender) mark(ctx context.Context, failed *reporter.Specified) error {
	if failed.Object == nil {
		return nil
	}
	return retry.RetryOnConflict(againstTheOperator, func() error {
		view, err := r.Reporter.Store.Fetch(ctx, store.KeyOf(failed.Object))
		if errors.Is(err, store.ErrGone) || (err == nil && view.UID != failed.UID) {
			return nil
		} else if err != nil {
			return err
		}
		marked := view.Object().DeepCopyObject().(client.Object)
		retried := slices.Compact(slices.Sorted(slices.Values(append(indexesIn(marked, bulk.RetriedAnnotation), failed.ID.Index))))
		annotations := map[string]string{}
		maps.Copy(annotations, marked.GetAnnotations())
		annotations[bulk.RetriedAnnotation] = bulk.FormatRanges(retried)
		marked.SetAnnotations(annotations)
		return client.IgnoreNotFound(r.Writer.Patch(ctx, marked, client.MergeFromWithOptions(view.Object(), client.MergeFromWithOptimisticLock{})))
	})
}

// copyEntry makes a Message of a delivery, with what it had from its batch.
func (r *RetryRules) copyEntry(failed *reporter.Specified) (again *v1alpha1.Message, err error) {
	entry := &failed.Entry
	again = &v1alpha1.Message{ObjectMeta: metav1.ObjectMeta{Namespace: failed.Namespace, Name: nameOfRetry(failed)}, Spec: entry.MessageSpec}
	r.renew(&again.Spec.DeliverySpec)
	if entry.SharesKey {
		again.Spec.IdempotencyKey = withSuffix(again.Spec.IdempotencyKey, "-"+shortHash(again.Name), longestKey)
	}
	if entry.DefaultVariables != nil && entry.Template != "" {
		again.Spec.Variables, err = merged(entry.DefaultVariables, entry.Variables)
	}
	return again, err
}

// merged lets later layers win by top-level name, as a template does.
func merged(layers ...*v1alpha1.Values) (*v1alpha1.Values, error) {
	byName := map[string]json.RawMessage{}
	for _, layer := range layers {
		if layer == nil {
			continue
		}
		encoded, err := json.Marshal(layer)
		if err = errors.Join(err, json.Unmarshal(encoded, &byName)); err != nil {
			return nil, err
		}
	}
	encoded, err := json.Marshal(byName)
	values := &v1alpha1.Values{}
	return values, errors.Join(err, json.Unmarshal(encoded, values))
}
