package fanout

import (
	"cmp"
	"encoding/json"

	"github.com/cespare/xxhash/v2"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content/templates"
)

// What a template is shown of a digest. Its counts are of the whole.
const (
	maxShown      = 100
	maxShownBytes = 64 << 10
)

// fields are the members of a JSON object. Their text is never decoded, so numbers keep every digit.
type fields map[string]json.RawMessage

// All that is encoded in this file is made of strings, or was decoded from JSON.

func fieldsOf(object []byte) fields {
	members := fields{}
	_ = json.Unmarshal(object, &members)
	return members
}

func encode[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

func (f fields) values() *v1alpha1.Values {
	if len(f) == 0 {
		return nil
	}
	return &v1alpha1.Values{Raw: encode(f)}
}

// groupingOf is equal for events that may share a digest. 9 and "9" are one post.
func groupingOf(variables []byte, digest *v1alpha1.Digest) int64 {
	if digest == nil || len(digest.GroupBy) == 0 {
		return 0
	}
	members, values := fieldsOf(variables), make([]string, len(digest.GroupBy))
	for i, name := range digest.GroupBy {
		if json.Unmarshal(members[name], &values[i]) != nil {
			values[i] = string(members[name])
		}
	}
	return int64(xxhash.Sum64(encode(values)))
}

// shown is the latest of some events, as many as a template is given.
func shown(events []*event, usesDigest bool) []*event {
	first := len(events) - 1
	for size := events[first].size; usesDigest && first > 0 && len(events)-first < maxShown; first-- {
		if size += events[first-1].size; size > maxShownBytes {
			break
		}
	}
	return events[first:]
}

func (e *event) shownFields() fields {
	members := fieldsOf(e.variables)
	if e.actor != nil {
		members["actor"] = encode(e.actor)
	}
	return members
}

type digest struct {
	Count  int               `json:"count"`
	Events []fields          `json:"events"`
	Actors []*v1alpha1.Actor `json:"actors"`
	Others int               `json:"others"`
}

// variablesOf is what a template is given of the events of one message: the latest's own, and the digest.
func variablesOf(events []*event, usesDigest bool) fields {
	members := events[len(events)-1].shownFields()
	if !usesDigest {
		return members
	}
	d, seen := digest{Count: len(events), Actors: []*v1alpha1.Actor{}}, map[string]bool{}
	for _, e := range events {
		if e.actor == nil || seen[cmp.Or(e.actor.ID, e.actor.Name)] {
			continue
		}
		if seen[cmp.Or(e.actor.ID, e.actor.Name)] = true; len(d.Actors) < maxShown {
			d.Actors = append(d.Actors, e.actor)
		}
	}
	d.Others = max(len(seen)-1, 0)
	for _, e := range shown(events, true) {
		d.Events = append(d.Events, e.shownFields())
	}
	members["digest"] = encode(d)
	return members
}

// withSubscriber adds what a template reads of the person. The rest would be stored again with each write of the batch.
func (f fields) withSubscriber(s *v1alpha1.Subscriber, usage *templates.Usage) *v1alpha1.Values {
	if !usage.NeedsSubscriber() {
		return f.values()
	}
	read := func(field, value string) string {
		if usage.ReadsSubscriber(field) {
			return value
		}
		return ""
	}
	given := v1alpha1.Subscriber{
		ID: read("id", s.ID), Email: read("email", s.Email), Phone: read("phone", s.Phone), Locale: read("locale", s.Locale), Timezone: read("timezone", s.Timezone),
	}
	if usage.ReadsSubscriber("attributes") {
		given.Attributes = s.Attributes
	}
	if len(f) == 0 {
		return &v1alpha1.Values{Raw: encode(struct {
			Subscriber *v1alpha1.Subscriber `json:"subscriber"`
		}{&given})}
	}
	f["subscriber"] = encode(&given)
	return f.values()
}
