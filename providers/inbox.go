package providers

import (
	"context"
	"errors"
)

// Inbox keeps the items of the in-app channel.
type Inbox interface {
	// Put stores a request's text for the subscriber that To names, once for each
	// DedupeKey. After any error but ErrMayBeStored, it has stored nothing.
	Put(ctx context.Context, request *Request) error
}

var (
	// ErrNoSubscriber means that nobody has the inbox.
	ErrNoSubscriber = errors.New("the namespace has no subscriber of this id: to must be a subscriber's id")
	// ErrMayBeStored means that a write was neither confirmed nor refused.
	ErrMayBeStored = errors.New("the database did not confirm the write")
)
