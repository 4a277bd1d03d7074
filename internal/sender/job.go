package sender

import (
	"errors"
	"sync"
	"time"

	"github.com/pabal-dev/pabal/internal/shard"
	"github.com/pabal-dev/pabal/internal/store"
)

// job is the sender's side of one stored object.
type job struct {
	object *store.Object

	mu sync.Mutex
	// place is final once placed is true, and does not matter while there is one shard.
	place  shard.Place
	placed bool
	// role is the one that the job was last planned in.
	role role
	// taken marks the deliveries that this process is claiming or sending.
	taken []bool
	// cursor is where the next claim begins to look, so that probes rotate.
	cursor        int
	timer         *time.Timer
	reviewing     bool
	reviewUrgency store.Urgency
	planQueued    bool
	polling       bool
	// orphans says when each claim that nobody here holds may be given up for dead.
	orphans map[int]orphan
	// polledAt is when each delivery's vendor was last asked.
	polledAt map[int]time.Time
	// keysRetryAt is when to try again to bind idempotency keys.
	keysRetryAt time.Time
	// gateRetryAt is when to ask the gate again about each delivery that it has wait.
	gateRetryAt map[int]time.Time
	// claimsRetryAt is when to try again after the API server refused a claim.
	claimsRetryAt time.Time
	liveKeys      []liveKey

	// The sender's lock guards the rest.
	backlogs []*backlog
	// unsettled counts the stored claims whose outcome has not been submitted.
	unsettled int
	groups    []counted[group]
}

type orphan struct {
	claim    int32
	lapsesAt time.Time
}

// follow is told of every new version of an object, and of its end.
func (s *Sender) follow(object *store.Object) { s.plan(s.jobOf(object)) }

func (s *Sender) jobOf(object *store.Object) *job {
	s.mu.Lock()
	j, known := s.jobs[object]
	if !known {
		j = &job{object: object, place: shard.PlaceOf(object.Namespace, object.Name)}
		s.jobs[object] = j
	}
	s.mu.Unlock()
	if !known {
		if r := s.takeUnstored(object.Key); r != nil {
			s.adopt(j, r)
		}
	}
	return j
}

// plan looks at a job's newest version and acts on all that it finds.
func (s *Sender) plan(j *job) {
	j.mu.Lock()
	defer j.mu.Unlock()
	s.planLocked(j)
}

func (s *Sender) planLocked(j *job) {
	if !s.running.Load() {
		return
	}
	if j.role = s.roleOf(j); j.role != roleSend {
		s.standBy(j)
		return
	}
	view, err := j.object.View()
	if err != nil {
		s.drop(j, err)
		return
	}
	isNew := len(j.taken) != len(view.Records)
	if isNew {
		j.taken = make([]bool, len(view.Records))
	}
	if s.liveKeys != nil && (isNew || !s.liveKeys.complete.Load()) {
		j.liveKeys = s.liveKeys.register(view)
	}

	now := time.Now()
	found := s.newSurvey(j, view, now).run()
	if found.needsReview && (!j.reviewing || found.reviewUrgency > j.reviewUrgency) {
		s.submitReview(j, found)
	}
	if len(found.questions) > 0 && !j.polling {
		j.polling = true
		go s.poll(j, found.questions)
	}
	s.wakeAt(j, found.next, now)
	// A hold or a template that came during the survey would have found nobody to wake.
	joinedHeldRoute := s.publish(j, found, now)
	if (joinedHeldRoute && !j.reviewing) || (found.missingTemplate != "" && s.Templates.Check(view.Namespace, found.missingTemplate) == nil) {
		s.planLocked(j)
	}
}

// submitReview stores what time, the user's controls and missing things do to a job's records.
func (s *Sender) submitReview(j *job, found *findings) {
	j.reviewing, j.reviewUrgency = true, found.reviewUrgency
	j.object.Submit(store.Change{
		Within: found.reviewWithin, Urgency: found.reviewUrgency,
		Apply: func(draft *store.Draft) {
			j.mu.Lock()
			defer j.mu.Unlock()
			survey := s.newSurvey(j, draft.View, draft.Now)
			for i := range draft.Records {
				if record := &draft.Records[i]; !record.Phase.Finished() {
					policy := draft.Policy(i)
					survey.review(i, record, &policy)
				}
			}
		},
		Done: func(error) {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.reviewing = false
			s.planLocked(j)
		},
	})
}

func (s *Sender) wakeAt(j *job, at, now time.Time) {
	switch {
	case at.IsZero() && j.timer != nil:
		j.timer.Stop()
		j.timer = nil
	case at.IsZero():
	case j.timer == nil:
		j.timer = time.AfterFunc(waitUntil(at, now), func() { s.plan(j) })
	default:
		j.timer.Reset(waitUntil(at, now))
	}
}

// planSoonLocked plans once for the many outcomes that one write has stored.
func (s *Sender) planSoonLocked(j *job) {
	if !j.planQueued {
		j.planQueued = true
		go func() {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.planQueued = false
			s.planLocked(j)
		}()
	}
}

// waitUntil ends on the far side of the millisecond that a draft's time is cut to.
// It is at most an hour, since timers neither reach the year 9999 nor follow a clock that is set.
func waitUntil(at, now time.Time) time.Duration {
	return min(at.Sub(now), time.Hour) + time.Millisecond
}

// drop forgets a job whose object is gone, or leaves alone one that cannot be read.
func (s *Sender) drop(j *job, cause error) {
	if !errors.Is(cause, store.ErrGone) {
		s.Log.Error(cause, "Not sending an object that cannot be read", "namespace", j.object.Namespace, "name", j.object.Name)
	}
	now := time.Now()
	s.wakeAt(j, time.Time{}, now)
	s.publish(j, &findings{}, now)
	if errors.Is(cause, store.ErrGone) {
		if s.liveKeys != nil {
			s.liveKeys.release(j.object.UID, j.liveKeys)
		}
		s.mu.Lock()
		delete(s.jobs, j.object)
		s.mu.Unlock()
	}
}

// publish puts a survey's findings in the place of the job's last.
func (s *Sender) publish(j *job, found *findings, now time.Time) (joinedHeldRoute bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.census.replace(j.groups, found.groups)
	j.groups = found.groups

	namespace := j.object.Namespace
	if found.missingTemplate == "" {
		delete(s.awaitingTemplates[namespace], j)
	} else {
		if s.awaitingTemplates[namespace] == nil {
			s.awaitingTemplates[namespace] = map[*job]struct{}{}
		}
		s.awaitingTemplates[namespace][j] = struct{}{}
	}
	return s.setBacklogs(j, found.due, now)
}

// giveBack unmarks deliveries that this process no longer holds.
func (j *job) giveBack(index int) {
	if index < len(j.taken) {
		j.taken[index] = false
	}
}
