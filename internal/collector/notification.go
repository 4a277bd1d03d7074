package collector

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/tracing"
)

const notificationPrefix = "notification-"

// Fanout is what turns Notifications into deliveries.
type Fanout interface {
	// KeyOwner returns the name and fingerprint of the Notification that has an idempotency key, if any has.
	KeyOwner(ctx context.Context, namespace, key string) (name string, fingerprint []byte, err error)
	// Priority is that of a NotificationType.
	Priority(namespace, typeName string) v1alpha1.Priority
}

// Notify stores a Notification and returns its name, or the name that its key was first used for.
// One key always gives one name, which covers the time until the fan-out has seen the first.
func (c *Collector) Notify(ctx context.Context, namespace string, spec *v1alpha1.NotificationSpec) (string, error) {
	// Encoding quotes the numbers that the API server would round, so only the size is left to check.
	if spec.Variables != nil && len(spec.Variables.Raw) > content.MaxNotificationVariables {
		return "", invalid(field.NewPath("variables"), fmt.Sprintf("may take %d KiB as JSON", content.MaxNotificationVariables>>10))
	}
	var priority v1alpha1.Priority
	if c.Fanout != nil {
		if owner, err := c.firstNotification(ctx, namespace, spec); err != nil || owner != "" {
			return owner, err
		}
		priority = c.Fanout.Priority(namespace, spec.Type)
	}
	if !c.store.Budget().Admits(namespace, priority) {
		return "", ErrStoreFull
	}
	object := &v1alpha1.Notification{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: randomName(notificationPrefix)}, Spec: *spec}
	tracing.Annotate(&object.ObjectMeta, tracing.FromContext(ctx))
	if spec.IdempotencyKey != "" {
		sum := sha256.Sum256([]byte(spec.IdempotencyKey))
		object.Name = notificationPrefix + hex.EncodeToString(sum[:13])
	}

	// A caller that hangs up must not leave it open whether the write was made.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWithin)
	defer cancel()
	backoff := wait.Backoff{Duration: 20 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: 6}
	for inDoubt := false; ; inDoubt = true {
		err := c.createNotification(ctx, object)
		switch {
		case err == nil:
			return object.Name, nil
		case errors.Is(err, ErrKeyReused) || (isRefusal(err) && !inDoubt):
			return "", markRefusal(err)
		case ctx.Err() != nil || (spec.IdempotencyKey == "" && (spec.TTLAfterFinished.Or(storeWithin) < storeWithin || c.store.Budget().Tight())):
			// It may have been stored, sent and deleted already.
			return "", fmt.Errorf("%w: %s", ErrUnconfirmed, err.Error())
		}
		time.Sleep(backoff.Step())
	}
}

// firstNotification names the one that a spec repeats, or nothing.
func (c *Collector) firstNotification(ctx context.Context, namespace string, spec *v1alpha1.NotificationSpec) (string, error) {
	if spec.IdempotencyKey == "" {
		return "", nil
	}
	owner, fingerprint, err := c.Fanout.KeyOwner(ctx, namespace, spec.IdempotencyKey)
	switch {
	case errors.Is(err, postgres.ErrUnavailable):
		return "", fmt.Errorf("%w: %w", ErrKeysUnavailable, err)
	case err != nil || owner == "":
		return "", err
	default:
		return owner, repeatsNotification(spec, owner, fingerprint)
	}
}

// createNotification succeeds if the same is already stored under the name.
func (c *Collector) createNotification(ctx context.Context, object *v1alpha1.Notification) error {
	if err := c.store.CreateNotification(ctx, object); !apierrors.IsAlreadyExists(err) {
		return err
	}
	stored, err := c.store.FetchNotification(ctx, client.ObjectKeyFromObject(object))
	if err != nil {
		return errors.New(err.Error()) // It is no refusal of the caller's object.
	}
	return repeatsNotification(&object.Spec, stored.Name, content.NotificationFingerprint(&stored.Spec))
}

// repeatsNotification returns ErrKeyReused unless a spec is the same as that of its key's owner.
func repeatsNotification(spec *v1alpha1.NotificationSpec, owner string, fingerprint []byte) error {
	if !bytes.Equal(content.NotificationFingerprint(spec), fingerprint) {
		return fmt.Errorf("%w, whose id is %s", ErrKeyReused, owner)
	}
	return nil
}

// CancelNotification stops what a Notification has not sent. It returns store.ErrGone if there is no such object.
func (c *Collector) CancelNotification(ctx context.Context, key client.ObjectKey) error {
	object, err := c.store.FetchNotification(ctx, key)
	if err != nil {
		return err
	}
	if object.Status.Phase.Finished() {
		return TooLate(object.Status.Phase, object.Status.Reason)
	}
	return markRefusal(c.store.CancelNotification(ctx, key))
}
