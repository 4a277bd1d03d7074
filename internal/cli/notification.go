package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/manage"
	"github.com/pabal-dev/pabal/internal/remote"
	"github.com/pabal-dev/pabal/internal/terminal"
)

// notificationInstead returns the Notification that has a name for which no message, batch or send was found, or nil.
func (s *session) notificationInstead(ctx context.Context, name string, notFound error) *v1alpha1.Notification {
	if !errors.Is(notFound, manage.ErrNotFound) {
		return nil
	}
	// Whatever keeps it from being read, the caller has the first error to tell.
	object, _ := s.client.Notifications.Get(ctx, name)
	return object
}

func (f *statusFlags) notificationStatus(ctx context.Context, s *session, object *v1alpha1.Notification) (err error) {
	if f.failures || f.all {
		return fmt.Errorf("%s is a Notification, whose deliveries `pabal history --category %s` lists", object.Name, object.Spec.Type)
	}
	if !f.wait {
		return s.printNotification(f.output, object)
	}
	last, err := s.awaitNotification(ctx, object, func(n *v1alpha1.Notification) bool { return n.Status.Phase.Finished() })
	if err != nil {
		return stoppedWaiting(object.Name, err)
	}
	if status := &last.Status; status.Phase == v1alpha1.PhaseFailed || status.Failed > 0 {
		err = fmt.Errorf("%s is %s: %s", last.Name, standing(status.Phase, status.Reason), terminal.Line(status.Message))
	}
	return errors.Join(s.printNotification(f.output, last), err)
}

// cancelNotification waits until nothing is left that could be cancelled.
func (s *session) cancelNotification(ctx context.Context, object *v1alpha1.Notification) error {
	if status := &object.Status; status.Phase.Finished() && status.Reason != v1alpha1.ReasonCancelled {
		return fmt.Errorf("%s could not be cancelled, since it is %s", object.Name, standing(status.Phase, status.Reason))
	}
	if err := s.client.Notifications.Patch(ctx, object.Name, remote.Change{Spec: remote.SpecChange{Cancel: true}}); err != nil {
		return err
	}
	last, err := s.awaitNotification(ctx, object, func(n *v1alpha1.Notification) bool {
		return n.Spec.Cancel && n.Status.ObservedGeneration == n.Generation && n.Status.Pending+n.Status.Held == 0
	})
	if err != nil {
		return err
	}
	return s.printNotification("", last)
}

func (s *session) awaitNotification(ctx context.Context, object *v1alpha1.Notification, done func(*v1alpha1.Notification) bool) (*v1alpha1.Notification, error) {
	events, exists := s.client.Notifications.Follow(ctx, remote.Named(object.Name)), false
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case event := <-events:
			switch exists = exists || event.Object != nil; {
			case event.Err != nil:
				return nil, event.Err
			case event.Gone != "" || (event.Synced && !exists):
				return nil, fmt.Errorf("%s was deleted before it was seen to end", object.Name)
			case event.Object != nil && done(event.Object):
				return event.Object, nil
			}
		}
	}
}

func (s *session) printNotification(output format, object *v1alpha1.Notification) error {
	status := &object.Status
	if output == formatJSON {
		return terminal.JSON(s.out, struct {
			ID string `json:"id"`
			*v1alpha1.NotificationStatus
		}{object.Name, status})
	}
	field(s.out, "ID", object.Name)
	field(s.out, "Type", object.Spec.Type)
	field(s.out, "Status", standing(status.Phase, status.Reason)+": "+status.Message)
	field(s.out, "People", fmt.Sprintf("%d of %d handled", status.Handled, status.Audience))
	field(s.out, "Open", fmt.Sprintf("%d held, %d pending, %d sending", status.Held, status.Pending, status.Sending))
	return nil
}
