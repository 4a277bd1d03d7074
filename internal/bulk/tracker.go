package bulk

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/remote"
)

const (
	// maxHeldBack is how many parts may be stored that the operator has not seen or has no room for.
	maxHeldBack = 4
	// plentyWaiting deliveries keep the operator busy while the next batch is stored.
	plentyWaiting = 8 * v1alpha1.MaxBatchEntries
	reportEvery   = 200 * time.Millisecond
	// OperatorPatience is how long silence from the operator goes without a remark.
	OperatorPatience = 3 * time.Second
)

// Summary is how far some batches have come.
type Summary struct {
	Total int `json:"total"`
	Counts
	// Deleted deliveries were in batches that went before their outcome was read.
	Deleted int `json:"deleted,omitempty"`
	// Abandoned are those of them that were still open when they were last seen.
	Abandoned int `json:"abandoned,omitempty"`
	// NotStored recipients are still only in the file.
	NotStored int  `json:"notStored,omitempty"`
	Batches   int  `json:"batches"`
	Cancelled bool `json:"cancelled,omitempty"`
	// Waiting says why open deliveries wait, if there is a reason.
	Waiting  string   `json:"waiting,omitempty"`
	Failures Failures `json:"failures,omitempty"`
}

// Tracker follows batches through one watch. It is for one goroutine, and reads
// the watch only while one of its methods waits.
type Tracker struct {
	// Report, if set, is told the summary, without failures, a few times a second during a wait.
	Report func(Summary)
	// AtLeast is how many deliveries are known to have been stored, for batches that do not say so themselves.
	AtLeast int

	client *remote.Client
	events <-chan remote.Event[*v1alpha1.MessageBatch]
	ticks  <-chan time.Time
	// whole is false for one batch by itself, which may say where it stands in a send but is not the send.
	whole bool

	parts          map[string]part
	counts         Counts
	size, heldBack int
	abandoned      int
	newest         position
	// cancelled is true if any part says so, and halted if one came to say so while it was followed.
	cancelled, halted bool

	synced bool
	lost   error
	// heardAt is when the operator last wrote to any part.
	heardAt time.Time
}

// position is what a part says of its place in a send.
type position struct {
	number, stored, total int
	digest                string
}

// Track returns once it knows every batch that exists, and follows them until ctx ends.
func Track(ctx context.Context, client *remote.Client, selector remote.Selector) (*Tracker, error) {
	t := &Tracker{
		client: client, events: client.Batches.Follow(ctx, selector), ticks: time.Tick(reportEvery),
		whole: selector.Labels != "", parts: map[string]part{}, heardAt: time.Now(),
	}
	return t, t.Await(ctx, func(Counts) bool { return t.synced })
}

// Await takes in the news until done is true of the counts.
func (t *Tracker) Await(ctx context.Context, done func(Counts) bool) error {
	for len(t.events) > 0 || len(t.ticks) > 0 || !done(t.counts) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-t.ticks:
			if t.Report != nil {
				t.Report(t.progress())
			}
		case event := <-t.events:
			if err := t.take(ctx, event); err != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
		}
	}
	return nil
}

// AwaitEnd waits until every delivery that is stored has ended.
func (t *Tracker) AwaitEnd(ctx context.Context) error {
	return t.Await(ctx, func(counts Counts) bool { return counts.Open() == 0 })
}

// AwaitRoom waits until another batch may be stored, so that no send fills etcd.
// It returns ErrCancelled once the send is cancelled.
func (t *Tracker) AwaitRoom(ctx context.Context) error {
	err := t.Await(ctx, func(Counts) bool { return t.heldBack < maxHeldBack || t.halted })
	if err == nil && t.halted {
		return ErrCancelled
	}
	return err
}

// Create stores a batch that the tracker's selector matches, and counts it at once.
func (t *Tracker) Create(ctx context.Context, batch *v1alpha1.MessageBatch) error {
	began := time.Now()
	if _, err := t.client.Batches.Create(ctx, batch); err != nil {
		return err
	}
	// With plenty waiting, haste gains nothing, and other teams' one-time codes use the same API server.
	if t.counts.Open() > plentyWaiting {
		time.Sleep(min(3*time.Since(began), reportEvery))
	}
	return t.observe(batch)
}

func (t *Tracker) take(ctx context.Context, event remote.Event[*v1alpha1.MessageBatch]) error {
	switch {
	case event.Object != nil:
		return t.observe(event.Object)
	case event.Gone != "":
		t.gone(event.Gone)
	case event.Synced:
		if t.synced {
			t.findMissed(ctx)
		}
		t.synced, t.lost = true, nil
	default:
		t.lost = event.Lost
	}
	return event.Err
}

func (t *Tracker) gone(name string) {
	left := t.parts[name]
	t.abandoned += left.Open()
	left.Pending, left.Sending, left.unseen, left.reason, left.why = 0, 0, false, "", ""
	t.set(name, left)
}

// findMissed looks for parts that were created and deleted while the watch was down, of which it will never tell.
func (t *Tracker) findMissed(ctx context.Context) {
	for name, p := range t.parts {
		if !p.unseen {
			continue
		}
		if _, err := t.client.Batches.Get(ctx, name); apierrors.IsNotFound(err) {
			t.gone(name)
		}
	}
}

func (t *Tracker) observe(batch *v1alpha1.MessageBatch) error {
	before := t.parts[batch.Name]
	now, err := readPart(batch, before)
	if err != nil {
		return err
	}
	if now.cancelled = batch.Annotations[CancelledAnnotation] != ""; now.cancelled && !before.cancelled {
		t.cancelled, t.halted = true, t.synced
	}
	t.set(batch.Name, now)
	if !now.unseen {
		t.heardAt = time.Now()
	}
	if stored := StoredThrough(batch); stored > t.newest.stored {
		t.newest = position{
			number: Number(batch, v1alpha1.SendPartAnnotation), stored: stored,
			total: Number(batch, totalAnnotation), digest: batch.Annotations[digestAnnotation],
		}
	}
	return nil
}

// set keeps the totals as it goes, so that an event costs the same however many parts there are.
func (t *Tracker) set(name string, now part) {
	count := func(p part, sign int) {
		t.counts.add(p.Counts, sign)
		t.size += sign * p.size
		if p.heldBack() {
			t.heldBack += sign
		}
	}
	count(t.parts[name], -1)
	count(now, 1)
	t.parts[name] = now
}

func (t *Tracker) progress() Summary {
	summary := Summary{Total: t.size, Counts: t.counts, Abandoned: t.abandoned, Batches: len(t.parts), Cancelled: t.cancelled, Waiting: t.waiting()}
	if t.whole {
		summary.Total = max(t.size, t.newest.total, t.AtLeast)
		summary.NotStored = t.newest.total - t.newest.stored
	}
	summary.Deleted = summary.Total - summary.NotStored - t.counts.Open() - t.counts.Sent - t.counts.Failed
	return summary
}

func (t *Tracker) waiting() string {
	if t.lost != nil {
		return "The API server cannot be reached: " + t.lost.Error()
	}
	var first string
	var unseen bool
	for name, p := range t.parts {
		if p.reason == v1alpha1.ReasonStoreFull {
			return string(p.reason) + ": " + p.why
		}
		if p.why != "" && p.Open() > 0 && (first == "" || name < first) {
			first = name
		}
		unseen = unseen || p.unseen
	}
	switch {
	case first != "":
		return string(t.parts[first].reason) + ": " + t.parts[first].why
	case unseen && time.Since(t.heardAt) > OperatorPatience:
		return "The operator has not seen the batches yet. Is it running?"
	default:
		return ""
	}
}

// Summary is what is known now.
func (t *Tracker) Summary() Summary {
	summary := t.progress()
	for _, name := range slices.Sorted(maps.Keys(t.parts)) {
		for _, failure := range t.parts[name].failures {
			summary.Failures.add(failure)
		}
	}
	summary.Failures.commonestFirst()
	return summary
}
