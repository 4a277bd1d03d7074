package manage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/collector"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/remote"
	"github.com/pabal-dev/pabal/internal/reporter"
	"github.com/pabal-dev/pabal/internal/store"
)

// finishWithin bounds the storing of a retry that has been decided.
const finishWithin = 30 * time.Second

// ErrNotResent is followed by why.
var ErrNotResent = errors.New("it is not sent again")

// Resender is the operator's retry of one delivery, which may be archived. It marks and
// copies as Target.Retry does, so neither repeats what the other has done or begun.
type Resender struct {
	Reporter *reporter.Reporter
	Writer   client.Writer
}

// Resend returns the id of the retry, which is the same however often it is asked for.
func (r *Resender) Resend(ctx context.Context, asked *reporter.Specified, rules RetryRules) (id string, err error) {
	failed := *asked
	var again client.Object
	err = r.untilCurrent(ctx, &failed, func() (err error) {
		if id, err = r.permit(ctx, &failed, rules); err != nil || id != "" {
			return err
		}
		if again, err = copyOf(&failed, rules); err != nil {
			return err
		}
		return r.decide(ctx, &failed, again)
	})
	if err != nil {
		return "", err
	}

	// What is decided is carried out, though the caller hangs up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishWithin)
	defer cancel()
	if id == "" {
		if err := unlessStored(r.Reporter.Store.Create(ctx, again)); err != nil {
			return "", err
		}
		_, inBatch := again.(*v1alpha1.MessageBatch)
		id = delivery.ID{Name: again.GetName(), InBatch: inBatch}.String()
	}
	return id, r.untilCurrent(ctx, &failed, func() error {
		marks := marksOn(failed.Object)
		if decision := marks.decisionOn(failed.ID.Index); len(decision) == 1 {
			return r.change(ctx, &failed, marks.finish(decision))
		}
		return nil
	})
}

// permit returns the id of an earlier retry, or why there is to be none, or neither.
func (r *Resender) permit(ctx context.Context, failed *reporter.Specified, rules RetryRules) (earlier string, err error) {
	plan, err := r.Plan(ctx, failed)
	switch objection := rules.judge(&failed.Entry, &failed.Record, time.Now()); {
	case err != nil || plan.RetriedAs != "":
		return plan.RetriedAs, err
	case plan.Obstacle == obstacleRetried && marksOn(failed.Object).decisionOn(failed.ID.Index) != nil:
		return "", fmt.Errorf("%w: `pabal retry` is at it already; if that was interrupted, run it again", ErrNotResent)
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
	default:
		return "", nil
	}
}

// copyOf gives a live object the very copy that `pabal retry` would store if it took over.
func copyOf(failed *reporter.Specified, rules RetryRules) (client.Object, error) {
	switch source := failed.Object.(type) {
	case *v1alpha1.Message:
		return rules.copyMessage(source), nil
	case *v1alpha1.MessageBatch:
		return rules.copyBatch(source, []int{failed.ID.Index})
	default:
		return rules.copyEntry(sourceOf(failed), failed.ID.Index, &failed.Entry)
	}
}

func (r *Resender) decide(ctx context.Context, failed *reporter.Specified, again client.Object) error {
	marks := marksOn(failed.Object)
	if failed.Object == nil || marks.decisionOn(failed.ID.Index) != nil {
		return nil
	}
	// A decision is never taken back, so none is made for a copy that the cluster would refuse.
	if err := unlessStored(r.Writer.Create(ctx, again.DeepCopyObject().(client.Object), client.DryRunAll)); err != nil {
		return err
	}
	return r.change(ctx, failed, marks.decide([]int{failed.ID.Index}))
}

// unlessStored is nil if a copy was created, now or before.
func unlessStored(err error) error {
	if client.IgnoreAlreadyExists(err) == nil {
		return nil
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && (apierrors.IsForbidden(err) || apierrors.IsInvalid(err)) {
		return &collector.RefusedError{StatusError: status}
	}
	return fmt.Errorf("storing the retry: %w", err)
}

// errStale means that an object has changed or gone since it was read.
var errStale = errors.New("the object keeps changing")

// change leaves failed with the object's new version.
func (r *Resender) change(ctx context.Context, failed *reporter.Specified, change remote.Change) error {
	patch, err := json.Marshal(change)
	if err != nil {
		return err
	}
	changed := failed.Object.DeepCopyObject().(client.Object)
	switch err := r.Writer.Patch(ctx, changed, client.RawPatch(types.MergePatchType, patch)); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return errStale
	case err != nil:
		return fmt.Errorf("marking the retry: %w", err)
	}
	failed.Object = changed
	return nil
}

// untilCurrent repeats an attempt with failed read again, for as long as that is stale.
func (r *Resender) untilCurrent(ctx context.Context, failed *reporter.Specified, attempt func() error) error {
	isStale := func(err error) bool { return errors.Is(err, errStale) }
	return retry.OnError(againstTheOperator, isStale, func() error {
		if err := attempt(); !isStale(err) {
			return err
		}
		switch view, err := r.Reporter.Store.Fetch(ctx, store.KeyOf(failed.Object)); {
		case errors.Is(err, store.ErrGone) || (err == nil && view.UID != failed.UID):
			failed.Object = nil
		case err != nil:
			return err
		default:
			failed.Object, failed.Record = view.Object(), view.Records[failed.ID.Index]
		}
		return errStale
	})
}
