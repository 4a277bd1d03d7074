package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Event is the spec of a Notification of a type for some subscribers.
func Event(notificationType string, subscribers ...string) v1alpha1.NotificationSpec {
	return v1alpha1.NotificationSpec{Type: notificationType, To: v1alpha1.Recipients{Subscribers: subscribers}}
}

// Notify returns once the Notification is stored. variables are the template's values, from
// a map or a struct, or nil to keep the spec's. An idempotency key makes it safe to repeat.
func (c *Client) Notify(ctx context.Context, spec v1alpha1.NotificationSpec, variables any) (_ *v1alpha1.Notification, err error) {
	if variables != nil {
		if spec.Variables, err = v1alpha1.NewValues(variables); err != nil {
			return nil, err
		}
	}
	object := &v1alpha1.Notification{ObjectMeta: metav1.ObjectMeta{Name: "notification-" + strings.ToLower(rand.Text())}, Spec: spec}
	stored, err := c.Clientset.PabalV1alpha1().Notifications(c.Namespace).Create(ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return nil, fmt.Errorf("storing the notification %s: %w", object.Name, err)
	}
	return stored, nil
}
