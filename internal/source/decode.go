package source

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/collector"
)

const (
	// maxRecordBytes leaves room for the largest spec in base64.
	maxRecordBytes = 2 << 20
	// maxKeptBytes of a rejected record fit an object however they are escaped.
	maxKeptBytes = 100 << 10
	longestKey   = 255

	// RejectedCategory is that of the FAILED deliveries that stand for rejected records.
	RejectedCategory = "rejected-record"
)

// order is what a record asks for: a message or a notification.
type order struct {
	message      *v1alpha1.MessageSpec
	notification *v1alpha1.NotificationSpec
	// key is the spec's own, else the CloudEvent's, else the record's ID.
	key         string
	traceparent string
}

func decode(record *Record) (o order, err error) {
	if len(record.Body) > maxRecordBytes {
		return o, collector.ErrTooLarge
	}
	text, event, err := unwrap(record)
	o.traceparent = cmp.Or(event.Traceparent, record.Event.Traceparent)
	if err != nil {
		return o, err
	}
	var key *string
	if hasField(text, "type") {
		if o.notification, err = collector.Decode[v1alpha1.NotificationSpec](text); err != nil {
			return o, err
		}
		key = &o.notification.IdempotencyKey
	} else {
		if o.message, err = collector.Decode[v1alpha1.MessageSpec](text); err != nil {
			return o, err
		}
		key = &o.message.IdempotencyKey
	}
	if *key == "" {
		*key = fitKey(cmp.Or(event.key(), record.ID))
	}
	o.key = *key
	return o, nil
}

// NeedsID reports whether nothing in a record without an ID tells it from an equal one.
func NeedsID(record *Record) bool {
	o, err := decode(record)
	return err == nil && o.key == ""
}

// fitKey hashes an identity that a key could not hold as it is.
func fitKey(identity string) string {
	if len(identity) <= longestKey && isPlain(identity) {
		return identity
	}
	return "sha256:" + Digest([]byte(identity))
}

func isPlain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// Digest is a short name for some bytes, which no others share by chance.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

// remainsOf is what history keeps of a rejected record: its text, and what it may be
// searched and erased by. A broker's id may be reused, so the key covers the body too.
func remainsOf(record *Record) *v1alpha1.MessageSpec {
	remains := &v1alpha1.MessageSpec{}
	remains.Category, remains.IdempotencyKey = RejectedCategory, fitKey("rejected:"+record.ID+"#"+Digest(record.Body))
	if len(record.Body) > maxRecordBytes {
		return remains
	}
	text, _, _ := unwrap(record)
	legible := legibleFields(text)
	to, subscriber := legibleText(legible["to"]), legibleText(legible["subscriber"])
	var audience struct{ Subscribers []json.RawMessage }
	if json.Unmarshal(legible["to"], &audience) == nil && len(audience.Subscribers) == 1 {
		subscriber = legibleText(audience.Subscribers[0])
	}
	if len(to+subscriber) <= 4096 && isPlain(to+subscriber) {
		remains.To, remains.Subscriber = to, subscriber
	}
	if channel := v1alpha1.Channel(strings.ToLower(legibleText(legible["channel"]))); slices.Contains(v1alpha1.Channels(), channel) {
		remains.Channel = channel
	}
	// A one-time code is never archived, and a broken record cannot say for sure that it has none.
	if word := []byte("sensitive"); !bytes.Contains(text, word) && !bytes.Contains(record.Body, word) {
		remains.Content = keptText(record.Body)
	}
	return remains
}

// legibleFields reads an object up to its first fault, and gives the names in lower case.
func legibleFields(text []byte) map[string]json.RawMessage {
	fields, decoder := map[string]json.RawMessage{}, json.NewDecoder(bytes.NewReader(text))
	for first, _ := decoder.Token(); first == json.Delim('{') && decoder.More(); {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		fields[strings.ToLower(fmt.Sprint(name))] = value
	}
	return fields
}

// legibleText reads a string, or the number that an id or a phone number was written as.
func legibleText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		_ = json.Unmarshal(value, (*json.Number)(&text)) // Anything else is no text.
	}
	return text
}

func keptText(body []byte) *v1alpha1.Content {
	kept := body[:min(len(body), maxKeptBytes)]
	content := &v1alpha1.Content{Subject: fmt.Sprintf("%d of the record's %d bytes", len(kept), len(body)), Body: string(kept)}
	if !utf8.Valid(kept) {
		content.Subject, content.Body = content.Subject+", in base64", base64.StdEncoding.EncodeToString(kept)
	}
	return content
}
