package session

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

const (
	ledgerName = "pabal-console"
	// rereadAfter is how long another replica may take to learn of a sign-out.
	rereadAfter = 2 * time.Second
)

// event is something that ends all that was issued to a user up to its time.
type event string

const (
	ticketSpent event = "ticket"
	signedOut   event = "out"
)

// Ledger keeps in a ConfigMap what a signature cannot say: that a ticket or a session
// has ended early. It holds two times for each user, however often they come and go.
type Ledger struct {
	ConfigMaps corev1client.ConfigMapInterface

	mutex  sync.Mutex
	times  map[string]string
	readAt time.Time
}

func (e event) key(user string) string {
	hash := sha256.Sum256([]byte(user))
	return fmt.Sprintf("%s.%x", e, hash[:12])
}

// parseTime is zero for what is not there.
func parseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339Nano, text)
	return parsed
}

func (l *Ledger) latest(ctx context.Context, what event, user string) (time.Time, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if time.Since(l.readAt) > rereadAfter {
		stored, err := l.ConfigMaps.Get(ctx, ledgerName, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return time.Time{}, fmt.Errorf("reading who has signed out: %w", err)
		}
		l.times, l.readAt = stored.Data, time.Now()
	}
	return parseTime(l.times[what.key(user)]), nil
}

// advance records an event. It returns ErrEnded if one as late is there already.
func (l *Ledger) advance(ctx context.Context, what event, user string, at time.Time) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.readAt = time.Time{}
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultRetry, lostRace, func() error {
		stored, err := l.ConfigMaps.Get(ctx, ledgerName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			stored, err = l.ConfigMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ledgerName}}, metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
		if !at.After(parseTime(stored.Data[what.key(user)])) {
			return ErrEnded
		}
		times := map[string]string{}
		maps.Copy(times, stored.Data)
		maps.DeleteFunc(times, func(_, text string) bool { return at.Sub(parseTime(text)) > MaxLifetime })
		times[what.key(user)], stored.Data = at.UTC().Format(time.RFC3339Nano), times
		_, err = l.ConfigMaps.Update(ctx, stored, metav1.UpdateOptions{})
		return err
	})
}
