package fanout

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/types"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content/templates"
	"github.com/pabal-dev/pabal/internal/timezone"
)

// pass is one transaction in one namespace. It reads what its jobs need, decides
// in memory, and writes the outcome, each for all of the jobs at once.
type pass struct {
	*Engine
	namespace    string
	namespaceUID uuid.UUID
	tx           pgx.Tx
	now          time.Time

	advances    []*advance
	releases    []*release
	settlements []*settlement

	kinds  map[string]*kind
	events map[uuid.UUID]*event
	offers []offer

	debits  debits
	holds   []hold
	unsent  []unsent
	sends   []send
	batches []*batch
}

// kind is a NotificationType, and what its template makes of it.
type kind struct {
	name string
	*v1alpha1.NotificationTypeSpec
	usage templates.Usage
	// lacks is why nothing of the type can be sent now, or empty.
	lacks  v1alpha1.Reason
	detail string
}

func (e *Engine) kindOf(namespace, name string) *kind {
	k := &kind{name: name, NotificationTypeSpec: e.Types.In(namespace)[name]}
	if k.NotificationTypeSpec == nil {
		k.NotificationTypeSpec = &v1alpha1.NotificationTypeSpec{}
		k.lacks, k.detail = v1alpha1.ReasonNoType, fmt.Sprintf("NotificationType %q does not exist.", name)
		return k
	}
	var err error
	if k.usage, err = e.Templates.Usage(namespace, k.Template); err != nil {
		k.lacks, k.detail = v1alpha1.ReasonNoTemplate, err.Error()
	} else if _, err := timezone.Load(cmp.Or(k.DefaultTimezone, "UTC")); err != nil {
		k.lacks, k.detail = v1alpha1.ReasonNoType, fmt.Sprintf("The defaultTimezone of NotificationType %q is not the name of a zone.", name)
	}
	return k
}

func (e *Engine) newPass(namespace string, uid uuid.UUID, jobs []*job) *pass {
	p := &pass{Engine: e, namespace: namespace, namespaceUID: uid, kinds: map[string]*kind{}, events: map[uuid.UUID]*event{}}
	for _, j := range jobs {
		switch {
		case j.advance != nil:
			p.advances = append(p.advances, j.advance)
		case j.release != nil:
			p.releases = append(p.releases, j.release)
		default:
			p.settlements = append(p.settlements, j.settlement)
		}
	}
	return p
}

// kind stays the same for a whole pass.
func (p *pass) kind(name string) *kind {
	if p.kinds[name] == nil {
		p.kinds[name] = p.kindOf(p.namespace, name)
	}
	return p.kinds[name]
}

func (p *pass) run(ctx context.Context, tx pgx.Tx) error {
	p.tx, p.now = tx, time.Now().Truncate(time.Millisecond)
	for _, step := range []struct {
		what string
		do   func(context.Context) error
	}{
		{"counting what has ended", p.settle},
		{"registering notifications", p.register},
		{"releasing what is held", p.release},
		{"walking through audiences", p.walk},
		{"reading subscribers", p.loadPeople},
		{"deciding", p.decideAll},
		{"making batches", p.pack},
		{"recording who was left out", p.recordUnsent},
		{"holding events", p.writeHolds},
		{"storing progress", p.save},
	} {
		if err := step.do(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.what, err)
		}
	}
	return nil
}

// save writes the rest in one round trip, and gives each Notification that asked its status.
func (p *pass) save(ctx context.Context) error {
	for _, a := range p.advances {
		p.conclude(a)
	}
	var statements pgx.Batch
	for _, e := range p.events {
		e.queueSave(&statements, p)
	}
	p.debits.queueSave(&statements, p.namespaceUID)
	for _, b := range p.batches {
		if err := p.queueOutbox(&statements, b); err != nil {
			return err
		}
	}
	if statements.Len() == 0 {
		return nil
	}
	return p.tx.SendBatch(ctx, &statements).Close()
}

// moved lists the Notifications that the pass has changed without being asked by them.
func (p *pass) moved() (keys []types.NamespacedName) {
	for _, e := range p.events {
		if e.changed() && e.finishedAt.IsZero() && !e.asked {
			keys = append(keys, types.NamespacedName{Namespace: p.namespace, Name: e.name})
		}
	}
	return keys
}
