package fanout

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	releaseEvery = 500 * time.Millisecond
	// awaitSender is how soon a stream whose window is full looks for room again.
	awaitSender = 50 * time.Millisecond
	// maxReleased bounds the rows of one page, and so the events of one digest.
	maxReleased = 10_000
	// notParked is the condition of the index held_by_time.
	notParked = `due_at < '9000-01-01Z'`
)

// release is a page of one stream: what is held of one type on one channel. Streams
// take turns, so that the morning's million do not keep a digest waiting.
type release struct {
	namespace    string
	namespaceUID uuid.UUID
	typeName     string
	channel      v1alpha1.Channel
	dueAt        time.Time

	// took is true if the pass released anything.
	took bool
}

func streamOf(typeName string, channel v1alpha1.Channel) string {
	return typeName + "/" + string(channel)
}

// dueStreams steps through the index from the first row of one stream to that of the next.
const dueStreams = `WITH RECURSIVE streams AS (
		(SELECT namespace, type, channel, due_at, notification FROM held WHERE ` + notParked + ` ORDER BY 1, 2, 3, 4 LIMIT 1)
		UNION ALL
		SELECT next.* FROM streams s, LATERAL (SELECT namespace, type, channel, due_at, notification FROM held
			WHERE (namespace, type, channel) > (s.namespace, s.type, s.channel) AND ` + notParked + ` ORDER BY 1, 2, 3, 4 LIMIT 1) next)
	SELECT n.namespace_name, s.namespace, s.type, s.channel, s.due_at FROM streams s,
		LATERAL (SELECT namespace_name FROM notifications WHERE uid = s.notification LIMIT 1) n WHERE s.due_at <= $1`

// releaseDue sets to work each namespace that has something due, and is not at it.
func (e *Engine) releaseDue(ctx context.Context) error {
	var due []release
	err := e.DB.Call(ctx, postgres.CallTimeout, func(ctx context.Context, pool *pgxpool.Pool) error {
		return postgres.EachByIndex(ctx, pool, func(rows pgx.Rows) error {
			var r release
			err := rows.Scan(&r.namespace, (*[16]byte)(&r.namespaceUID), &r.typeName, (*string)(&r.channel), &r.dueAt)
			due = append(due, r)
			return err
		}, dueStreams, time.Now())
	})
	if err != nil {
		return err
	}
	byNamespace := map[string][]release{}
	var dueTimes []time.Time
	for _, r := range due {
		if dueTimes = append(dueTimes, r.dueAt); e.kindOf(r.namespace, r.typeName).lacks == "" {
			byNamespace[r.namespace] = append(byNamespace[r.namespace], r)
		}
	}
	e.releaseDelay.set(dueTimes)
	e.mu.Lock()
	defer e.mu.Unlock()
	for namespace, streams := range byNamespace {
		if !e.releasing[namespace] && e.DB.Watched.Has(namespace) {
			e.releasing[namespace] = true
			go e.releaseStreams(ctx, namespace, streams)
		}
	}
	return nil
}

// releaseStreams goes on until just before the next look, which may find more streams.
func (e *Engine) releaseStreams(ctx context.Context, namespace string, streams []release) {
	defer func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.releasing, namespace)
	}()
	// Of the types that wait for one place under a cap, none is always the first to ask.
	rand.Shuffle(len(streams), func(i, j int) { streams[i], streams[j] = streams[j], streams[i] })
	until := time.Now().Add(releaseEvery - awaitSender)
	for took := true; took && time.Now().Before(until); {
		took = false
		for _, r := range streams {
			err := e.submit(ctx, namespace, &job{release: &r})
			if !errors.Is(err, postgres.ErrNoNamespace) {
				e.complain(ctx, err, "release what is held")
			}
			took = took || (err == nil && r.took)
		}
	}
}

// takeDue takes whole digests, the longest due first. It reads one row more than fits in a
// page, and leaves the digest that this row is of. That is never the first, which is cut to fit.
const takeDue = `WITH due AS (SELECT subscriber, grouping FROM (SELECT subscriber, grouping, due_at FROM held
			WHERE namespace = $1 AND type = $2 AND channel = $3 AND due_at <= $4 AND ` + notParked + ` ORDER BY due_at LIMIT $5) first
		GROUP BY 1, 2 ORDER BY min(due_at)),
	page AS (SELECT subscriber, grouping, place, row_number() OVER () AS n FROM due, LATERAL (SELECT ctid AS place FROM held
			WHERE namespace = $1 AND subscriber = due.subscriber AND type = $2 AND channel = $3 AND grouping = due.grouping
			ORDER BY due_at LIMIT $6) digest
		LIMIT $6 + 1)
	DELETE FROM held h WHERE ctid = ANY (ARRAY(SELECT place FROM page
		WHERE (subscriber, grouping) NOT IN (SELECT subscriber, grouping FROM page WHERE n > $6)))
	RETURNING ` + selectHold

// release offers again what has come due, each with all that shares its digest.
func (p *pass) release(ctx context.Context) error {
	for _, r := range p.releases {
		r.took = false
		k := p.kind(r.typeName)
		if r.namespaceUID != p.namespaceUID || k.lacks != "" {
			continue
		}
		if waiting, err := p.waitingIn(ctx, streamOf(r.typeName, r.channel)); err != nil {
			return err
		} else if waiting >= 2*window || !hasRoom(p.Store.Budget(), p.namespace, k.Priority, waiting == 0) {
			continue
		}
		rows, err := postgres.Collect(ctx, p.tx, (*hold).fields, takeDue, postgres.UUID(p.namespaceUID), r.typeName, string(r.channel), p.now, pageSize, maxReleased)
		if err != nil {
			return err
		}
		uids := make([]uuid.UUID, len(rows))
		for i := range rows {
			uids[i] = rows[i].event
		}
		if err := p.loadEvents(ctx, uids); err != nil {
			return err
		}
		r.took = len(rows) > 0
		p.offerAgain(k, slices.DeleteFunc(rows, p.setAside))
	}
	return nil
}

// setAside takes a released row off its event's count, and deals with it if it is not to be offered.
func (p *pass) setAside(h hold) bool {
	e := p.events[h.event]
	e.Held--
	switch why, isOver := e.over(p.now); {
	case h.subscriber == "":
		p.drop(&h, cause{v1alpha1.ReasonCancelled, "The subscriber was deleted."})
	case isOver:
		p.drop(&h, why)
	case e.Suspended:
		h.dueAt = parked
		p.hold(h, cause{Reason: h.reason})
	default:
		return false
	}
	return true
}

func (p *pass) offerAgain(k *kind, rows []hold) {
	slices.SortFunc(rows, func(a, b hold) int {
		if order := cmp.Or(cmp.Compare(a.subscriber, b.subscriber), cmp.Compare(a.grouping, b.grouping)); order != 0 {
			return order
		}
		return compareEvents(p.events[a.event], p.events[b.event])
	})
	for len(rows) > 0 {
		first, size := rows[0], 1
		for size < len(rows) && rows[size].subscriber == first.subscriber && rows[size].grouping == first.grouping {
			size++
		}
		events, capped := make([]*event, size), false
		for i, row := range rows[:size] {
			events[i], capped = p.events[row.event], capped || row.reason == v1alpha1.ReasonCapped
		}
		// A message that told only of the latest would lose the others, so those stay apart.
		perMessage := 1
		if k.tellsOfSeveral(first.channel) || (capped && lists(first.channel)) {
			perMessage = size
		}
		for merged := range slices.Chunk(events, perMessage) {
			p.offers = append(p.offers, offer{subscriber: first.subscriber, kind: k, events: merged, grouping: first.grouping, released: first.channel})
		}
		rows = rows[size:]
	}
}

// tellsOfSeveral reports whether the type or its template is written for messages that merge events.
func (k *kind) tellsOfSeveral(channel v1alpha1.Channel) bool {
	return k.digests() || k.usage.ShowsDigest(channel)
}
