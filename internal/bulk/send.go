package bulk

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/recipients"
	"github.com/pabal-dev/pabal/internal/remote"
)

var (
	// ErrCancelled means that the send was cancelled, before this run or during it.
	ErrCancelled = errors.New("the send was cancelled")

	errRival = errors.New("another run of this send is storing its rows")
)

// Selector selects the parts of a send.
func Selector(send string) remote.Selector { return remote.Labelled(v1alpha1.SendLabel, send) }

// Stored is how many recipients earlier runs have stored. It is an error if they were of another request.
func (p *Plan) Stored(tracker *Tracker) (int, error) {
	switch {
	case len(tracker.parts) > 0 && tracker.newest.digest != p.digest:
		return 0, fmt.Errorf("nothing was sent: send %s was started with another file or other flags. "+
			"Run it with those to finish it, or give this one a new --name to send to everybody in it", p.Name)
	case tracker.cancelled:
		return 0, fmt.Errorf("%w, and does not go on: `pabal status %s` shows how far it came", ErrCancelled, p.Name)
	default:
		return tracker.newest.stored, nil
	}
}

// Store creates the parts that earlier runs have not. tracker follows the send's Selector.
func (p *Plan) Store(ctx context.Context, tracker *Tracker) error {
	skip, err := p.Stored(tracker)
	if err != nil || skip == p.Total {
		return err
	}
	limit, err := entryLimit(&p.Defaults)
	if err != nil {
		return err
	}
	w := &writer{Plan: p, tracker: tracker, packer: content.NewPacker[int](content.PackedTarget), stored: skip}
	if skip > 0 {
		w.next = tracker.newest.number + 1
	}
	err = p.File.Each(func(row recipients.Row) error {
		if skip > 0 {
			skip--
			return nil
		}
		w.packer.Added(p.entry(w.packer.Lines, &row, limit), row.Number)
		return w.storeWhile(ctx, w.packer.Full)
	})
	if err != nil {
		return err
	}
	return w.storeWhile(ctx, func() bool { return w.packer.Len() > 0 })
}

// writer is one run of a send.
type writer struct {
	*Plan
	tracker *Tracker
	packer  *content.Packer[int]
	// next is the number of the next part, and stored the recipients before it.
	next, stored int
}

func (w *writer) storeWhile(ctx context.Context, more func() bool) error {
	for more() {
		part := w.nextPart()
		if err := w.tracker.AwaitRoom(ctx); err != nil {
			return err
		}
		// A part that a rival has stored may be sent and deleted already, so its name would not stop this one.
		if w.tracker.newest.stored >= StoredThrough(part) {
			return errRival
		}
		if err := w.File.Unchanged(); err != nil {
			return err
		}
		if err := w.tracker.Create(ctx, part); apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("%w: %w", errRival, err)
		} else if err != nil {
			return fmt.Errorf("storing batch %s: %w", part.Name, err)
		}
	}
	return nil
}

func (w *writer) nextPart() *v1alpha1.MessageBatch {
	packed, rows := w.packer.Cut()
	number := strconv.Itoa(w.next)
	w.next, w.stored = w.next+1, w.stored+len(rows)
	annotations := map[string]string{
		v1alpha1.SendPartAnnotation: number,
		RowsAnnotation:              FormatRanges(rows),
		digestAnnotation:            w.digest,
		storedAnnotation:            strconv.Itoa(w.stored),
		totalAnnotation:             strconv.Itoa(w.Total),
		sampleAnnotation:            w.sample.String(),
	}
	if w.stored == w.Total {
		annotations[v1alpha1.SendLastAnnotation] = "true"
	}
	return &v1alpha1.MessageBatch{
		ObjectMeta: metav1.ObjectMeta{
			// A send's name has no dot, so no two sends share the name of a part.
			Name:        w.Name + "." + number,
			Labels:      map[string]string{v1alpha1.SendLabel: w.Name, textLabel: w.text},
			Annotations: annotations,
		},
		Spec: v1alpha1.MessageBatchSpec{DeliverySpec: w.Defaults, EntriesGzip: packed},
	}
}
