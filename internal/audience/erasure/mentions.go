package erasure

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/store"
)

// mark stands for a subscriber's id, or for an address. Its 64 bits have a seed that nobody knows, so no two share one.
type mark uint64

var seed = maphash.MakeSeed()

func markOfID(id string) mark { return mark(maphash.String(seed, id)) }

// markOfAddress has the channel, since a device's token may be spelled like somebody else's address.
func markOfAddress(channel v1alpha1.Channel, term int64) mark {
	if channel == v1alpha1.ChannelAlimtalk {
		channel = v1alpha1.ChannelSMS
	}
	return mark(maphash.Comparable(seed, archive.OwnAddress{Channel: channel, Term: term}))
}

// stake is what makes a mark that of a person who was deleted.
type stake struct {
	note *note
	// address is nil for the id.
	address *archive.OwnAddress
}

type stakes map[mark][]stake

func stakesOf(notes []note) stakes {
	all := make(stakes, len(notes))
	for i := range notes {
		n := &notes[i]
		all[markOfID(n.subscriber)] = []stake{{note: n}}
		for j, own := range n.addresses {
			// A rejected record may have no channel.
			for _, m := range []mark{markOfAddress(own.Channel, own.Term), markOfAddress("", own.Term)} {
				all[m] = append(all[m], stake{n, &n.addresses[j]})
			}
		}
	}
	return all
}

// claim reports whether a mark in an object means people who were deleted, and notes that they have that object left.
func (all stakes) claim(m mark, created time.Time, labels map[string]string) (claimed bool) {
	for _, s := range all[m] {
		if (s.address == nil && s.note.Covers(created, labels)) || (s.address != nil && s.address.Covers(created)) {
			s.note.live, claimed = true, true
		}
	}
	return claimed
}

// mention is whom an object is for.
type mention struct {
	// recipients has a mark for each delivery: of its subscriber, or else of its address.
	recipients []mark
	// copied are those in the cc of any.
	copied []mark
}

// mentions remembers each object's, so that it is read once however many are deleted.
type mentions struct {
	history *archive.Archive
	known   map[*store.Object]mention
}

func (m mentions) forgetGone() {
	maps.DeleteFunc(m.known, func(object *store.Object, _ mention) bool { return object.Latest() == nil })
}

func (m mentions) of(object *store.Object, version client.Object) mention {
	found, known := m.known[object]
	if known {
		return found
	}
	defaults, entries := addresseesOf(version)
	found.recipients = make([]mark, len(entries))
	for i, entry := range entries {
		channel := cmp.Or(entry.Channel, defaults.Channel)
		if id := Recipient(cmp.Or(entry.Subscriber, defaults.Subscriber), channel, entry.To); id != "" {
			found.recipients[i] = markOfID(id)
		} else {
			found.recipients[i] = markOfAddress(channel, m.history.AddressTerm(object.Namespace, channel, entry.To))
		}
		found.copied = m.addCopied(found.copied, object.Namespace, entry.Email)
	}
	found.copied = slices.Compact(slices.Sorted(slices.Values(m.addCopied(found.copied, object.Namespace, defaults.Email))))
	m.known[object] = found
	return found
}

func (m mentions) addCopied(marks []mark, namespace string, email *v1alpha1.EmailOptions) []mark {
	if email != nil {
		for _, address := range email.CC {
			marks = append(marks, markOfAddress(v1alpha1.ChannelEmail, m.history.AddressTerm(namespace, v1alpha1.ChannelEmail, address)))
		}
	}
	return marks
}

// addressee is the fields that say whom an entry is for. Reading only those costs a fraction of unpacking a batch.
type addressee struct {
	Subscriber string                 `json:"subscriber"`
	Channel    v1alpha1.Channel       `json:"channel"`
	To         string                 `json:"to"`
	Email      *v1alpha1.EmailOptions `json:"email"`
}

func addresseesOf(version client.Object) (defaults *v1alpha1.DeliverySpec, entries []addressee) {
	batch, isBatch := version.(*v1alpha1.MessageBatch)
	if !isBatch {
		spec := &version.(*v1alpha1.Message).Spec
		return &spec.DeliverySpec, []addressee{{To: spec.To}}
	}
	lines, err := content.Lines(&batch.Spec)
	if err != nil {
		lines = [][]byte{nil} // Such a batch is one bad entry.
	}
	entries = make([]addressee, len(lines))
	for i, line := range lines {
		_ = kjson.UnmarshalCaseSensitivePreserveInts(line, &entries[i]) // A line that does not decode is for nobody.
	}
	return &batch.Spec.DeliverySpec, entries
}
