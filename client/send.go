package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// ErrNameTaken means that a different message has the name given to Named.
var ErrNameTaken = errors.New("a different message has this name")

// Text is the spec of a plain text for one address.
func Text(channel v1alpha1.Channel, to, body string) v1alpha1.MessageSpec {
	return v1alpha1.MessageSpec{To: to, DeliverySpec: v1alpha1.DeliverySpec{Channel: channel, Content: &v1alpha1.Content{Body: body}}}
}

// Template is the spec of a MessageTemplate's text for one address. Give its values with Variables.
func Template(channel v1alpha1.Channel, to, template string) v1alpha1.MessageSpec {
	return v1alpha1.MessageSpec{To: to, DeliverySpec: v1alpha1.DeliverySpec{Channel: channel, Template: template}}
}

// Option changes what Send does.
type Option func(*sending) error

type sending struct {
	message *v1alpha1.Message
	wait    bool
}

// Named names the Message, which makes Send safe to repeat for as long as the Message exists.
func Named(name string) Option {
	return func(s *sending) error {
		s.message.Name = name
		return nil
	}
}

// Variables gives the template its values, from a map or a struct.
func Variables[T any](object T) Option {
	return func(s *sending) (err error) {
		s.message.Spec.Variables, err = v1alpha1.NewValues(object)
		return err
	}
}

// Wait makes Send return only once the message is SENT, or with a *FailedError once it is FAILED.
func Wait() Option {
	return func(s *sending) error {
		s.wait = true
		return nil
	}
}

// Send returns once the message is stored, and the operator does the rest. A
// Message that was stored is returned even with an error, as it was last seen.
func (c *Client) Send(ctx context.Context, spec v1alpha1.MessageSpec, options ...Option) (*v1alpha1.Message, error) {
	// generateName has too few characters for millions of messages, and the fake ignores it.
	s := sending{message: &v1alpha1.Message{ObjectMeta: metav1.ObjectMeta{Name: "msg-" + strings.ToLower(rand.Text())}, Spec: spec}}
	s.message.Annotations = traceAnnotations(ctx)
	for _, option := range options {
		if err := option(&s); err != nil {
			return nil, err
		}
	}
	stored, err := c.store(ctx, s.message)
	if err != nil {
		return nil, fmt.Errorf("storing the message %s: %w", s.message.Name, err)
	}
	if s.wait {
		return c.await(ctx, stored)
	}
	return stored, nil
}

func (c *Client) store(ctx context.Context, message *v1alpha1.Message) (*v1alpha1.Message, error) {
	messages := c.Clientset.PabalV1alpha1().Messages(c.Namespace)
	// A field that the cluster's CRDs are too old to know must not be dropped in silence.
	stored, err := messages.Create(ctx, message, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if !apierrors.IsAlreadyExists(err) {
		return stored, err
	}
	if stored, err = messages.Get(ctx, message.Name, metav1.GetOptions{}); err != nil {
		return nil, err
	}
	if erased := isErased(&stored.Spec); lasting(stored.Spec, erased) != lasting(message.Spec, erased) {
		return nil, ErrNameTaken
	}
	return stored, nil
}

// isErased reports whether a sensitive message is without its text, as it is once it has ended.
func isErased(spec *v1alpha1.MessageSpec) bool {
	return spec.Sensitive && spec.Content == nil && spec.Variables == nil && spec.Email == nil &&
		!slices.ContainsFunc(spec.Fallback, func(fallback v1alpha1.Fallback) bool { return fallback.Content != nil })
}

// lasting is the part of a spec that stays as it was created, spelled as the API server spells it.
func lasting(spec v1alpha1.MessageSpec, erased bool) string {
	spec.Cancel, spec.TTLAfterFinished = false, nil
	if erased {
		spec.Content, spec.Variables, spec.Email, spec.Fallback = nil, nil, nil, nil
	}
	// The spec has been through JSON already, on its way to the API server or back.
	var fields map[string]any
	encoded, _ := json.Marshal(spec)
	_ = json.Unmarshal(encoded, &fields)
	encoded, _ = json.Marshal(fields)
	return string(encoded)
}
