package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	kjson "sigs.k8s.io/json"

	"github.com/pabal-dev/pabal/internal/tracing"
)

// Event is what identifies a CloudEvent.
type Event struct {
	Source string `json:"source"`
	ID     string `json:"id"`
	// Traceparent is the event's, or else that of the record's own header.
	Traceparent string `json:"traceparent"`
}

// attributePrefixes are those of the bindings for Kafka, HTTP and AMQP. Producers use each with every broker.
var attributePrefixes = []string{"ce_", "ce-", "cloudevents:", "cloudevents_"}

// ReadHeader takes a header's value, if it is one of the event's attributes.
func (e *Event) ReadHeader(name, value string) {
	name = strings.ToLower(name)
	if name == tracing.Header {
		e.Traceparent = cmp.Or(e.Traceparent, value)
	}
	for _, prefix := range attributePrefixes {
		switch attribute, has := strings.CutPrefix(name, prefix); {
		case has && attribute == "source":
			e.Source = value
		case has && attribute == "id":
			e.ID = value
		case has && attribute == tracing.Header:
			e.Traceparent = value
		}
	}
}

// key is empty unless the event has both attributes. A source is a URI, and so holds no space.
func (e *Event) key() string {
	if e.Source == "" || e.ID == "" {
		return ""
	}
	return "ce:" + e.Source + " " + e.ID
}

// unwrap returns a record's spec as text, and the CloudEvent that it came in, if any.
func unwrap(record *Record) ([]byte, Event, error) {
	body := bytes.TrimPrefix(record.Body, []byte("\ufeff"))
	// Text in another encoding is left for the spec's decoder to refuse.
	if !hasField(body, "specversion") || !utf8.Valid(body) {
		return body, record.Event, nil
	}
	var envelope struct {
		Event
		Data       json.RawMessage `json:"data"`
		DataBase64 []byte          `json:"data_base64"`
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(body, &envelope); err != nil {
		return body, Event{}, fmt.Errorf("the CloudEvent is malformed: %w", err)
	}
	var text string
	switch {
	case envelope.key() == "":
		return body, Event{}, errors.New("a CloudEvent needs a source and an id")
	case envelope.DataBase64 != nil:
		return envelope.DataBase64, envelope.Event, nil
	case bytes.HasPrefix(envelope.Data, []byte(`"`)) && json.Unmarshal(envelope.Data, &text) == nil:
		return []byte(text), envelope.Event, nil // The producer had encoded the spec already.
	case envelope.Data == nil:
		return body, envelope.Event, errors.New("the CloudEvent has no data")
	default:
		return envelope.Data, envelope.Event, nil
	}
}

// hasField reports whether a text is a JSON object with a field. Most are not even parsed.
func hasField(text []byte, name string) bool {
	if !bytes.Contains(text, []byte(`"`+name+`"`)) {
		return false
	}
	var fields map[string]json.RawMessage
	return json.Unmarshal(text, &fields) == nil && fields[name] != nil
}
