package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	reconnectAfter = time.Second
	eventsAhead    = 16
)

// Event is one piece of news. One field is set.
type Event[P any] struct {
	// Object is a new version.
	Object P
	// Gone names an object that was deleted.
	Gone string
	// Synced says that every object that exists has been told.
	Synced bool
	// Lost says why there is no news for now.
	Lost error
	// Err says why there will be no more.
	Err error
}

// Follow tells of the selected objects and of every change to them, until ctx ends.
// It keeps only their names, and outlasts a restart of the API server.
func (r Resource[T, P]) Follow(ctx context.Context, selector Selector) <-chan Event[P] {
	f := &follower[T, P]{endpoint: r.endpoint, selector: selector, events: make(chan Event[P], eventsAhead)}
	go f.run(ctx)
	return f.events
}

type follower[T any, P Object[T]] struct {
	endpoint
	selector Selector
	events   chan Event[P]
	// names is nil until the first list is complete.
	names   map[string]bool
	version string
}

func (f *follower[T, P]) run(ctx context.Context) {
	for ctx.Err() == nil {
		err := f.relist(ctx)
		for err == nil {
			err = f.watch(ctx)
		}
		if f.names == nil || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			f.tell(ctx, Event[P]{Err: err})
			return
		}
		f.tell(ctx, Event[P]{Lost: err})
		select {
		case <-ctx.Done():
		case <-time.After(reconnectAfter):
		}
	}
}

func (f *follower[T, P]) tell(ctx context.Context, event Event[P]) {
	select {
	case f.events <- event:
	case <-ctx.Done():
	}
}

func (f *follower[T, P]) relist(ctx context.Context) error {
	names := map[string]bool{}
	version, err := list(ctx, f.endpoint, f.selector, runtime.ContentTypeJSON, func(object *T) error {
		names[P(object).GetName()] = true
		f.tell(ctx, Event[P]{Object: object})
		return nil
	})
	if err != nil {
		return err
	}
	for name := range f.names {
		if !names[name] {
			f.tell(ctx, Event[P]{Gone: name})
		}
	}
	f.names, f.version = names, version
	f.tell(ctx, Event[P]{Synced: true})
	return nil
}

// watch returns nil when the API server ends the watch in good order, as it does every so often.
func (f *follower[T, P]) watch(ctx context.Context) error {
	stream, err := f.selecting(f.selector).Param("watch", "true").Param("resourceVersion", f.version).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	for decoder := jsontext.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object P               `json:"object"`
		}
		switch err := json.UnmarshalDecode(decoder, &event); {
		case event.Type == watch.Error:
			return errors.New("the API server broke off the watch")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("watching: %w", err)
		}
		name := event.Object.GetName()
		f.version, f.names[name] = event.Object.GetResourceVersion(), true
		f.tell(ctx, Event[P]{Object: event.Object})
		if event.Type == watch.Deleted {
			delete(f.names, name)
			f.tell(ctx, Event[P]{Gone: name})
		}
	}
}

// Await shows done each version of one object, until it returns true.
func (r Resource[T, P]) Await(ctx context.Context, name string, done func(P) bool) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	events, exists := r.Follow(ctx, Named(name)), false
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case event := <-events:
			switch {
			case event.Err != nil && ctx.Err() == nil:
				return event.Err
			case event.Gone != "" || (event.Synced && !exists):
				return fmt.Errorf("%s %s was deleted before its end could be seen", r.kind, name)
			case event.Object != nil:
				if exists = true; done(event.Object) {
					return nil
				}
			}
		}
	}
}
