package sqsfake

import (
	"crypto/md5"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
)

const (
	perCall           = 10
	longestVisibility = 12 * 60 * 60
)

// Attribute is one of a message's own.
type Attribute struct{ DataType, StringValue string }

// Message is as ReceiveMessage gives it.
type Message struct {
	ID                string `json:"MessageId"`
	ReceiptHandle     string
	Body, MD5OfBody   string
	MessageAttributes map[string]Attribute `json:",omitempty"`
	// Receives is what a redrive policy counts.
	Receives int `json:"-"`

	hiddenUntil time.Time
}

type queue struct {
	messages []*Message
	now      func() time.Time
}

func (q *queue) add(body string, attributes map[string]Attribute) *Message {
	message := &Message{ID: uuid.NewString(), Body: body, MD5OfBody: fmt.Sprintf("%x", md5.Sum([]byte(body))), MessageAttributes: attributes}
	q.messages = append(q.messages, message)
	return message
}

type sendInput struct {
	addressed
	MessageBody       string
	MessageAttributes map[string]Attribute
}

func (q *queue) send(in sendInput) (map[string]string, error) {
	if in.MessageBody == "" || len(in.MessageAttributes) > perCall {
		return nil, invalidValue
	}
	for _, attribute := range in.MessageAttributes {
		if attribute.DataType != "String" || attribute.StringValue == "" {
			return nil, invalidValue
		}
	}
	message := q.add(in.MessageBody, in.MessageAttributes)
	return map[string]string{"MessageId": message.ID, "MD5OfMessageBody": message.MD5OfBody}, nil
}

type receiveInput struct {
	addressed
	MaxNumberOfMessages, WaitTimeSeconds, VisibilityTimeout int
	MessageAttributeNames                                   []string
}

type received struct {
	Messages []Message `json:",omitempty"`
	wait     time.Duration
}

func (q *queue) receive(in receiveInput) (received, error) {
	if in.MaxNumberOfMessages < 1 || in.MaxNumberOfMessages > perCall || in.WaitTimeSeconds > 20 || in.VisibilityTimeout > longestVisibility {
		return received{}, invalidValue
	}
	reply := received{wait: time.Duration(in.WaitTimeSeconds) * time.Second}
	for _, message := range q.messages {
		if len(reply.Messages) == in.MaxNumberOfMessages || q.now().Before(message.hiddenUntil) {
			continue
		}
		message.Receives++
		message.ReceiptHandle, message.hiddenUntil = rand.Text(), q.now().Add(time.Duration(in.VisibilityTimeout)*time.Second)
		given := *message
		if !slices.Contains(in.MessageAttributeNames, "All") {
			given.MessageAttributes = nil
		}
		reply.Messages = append(reply.Messages, given)
	}
	return reply, nil
}

type batchInput struct {
	addressed
	Entries []batchEntry
}

type batchEntry struct {
	ID                string `json:"Id"`
	ReceiptHandle     string
	VisibilityTimeout *int
}

type batchOutput struct{ Successful, Failed []map[string]string }

// each calls do for the message of each entry. Only its newest receipt finds a message.
func (q *queue) each(in batchInput, do func(i int, entry batchEntry) bool) (out batchOutput, err error) {
	ids := map[string]bool{}
	for _, entry := range in.Entries {
		ids[entry.ID] = true
	}
	switch {
	case len(in.Entries) == 0:
		return out, refusal("EmptyBatchRequest")
	case len(in.Entries) > perCall:
		return out, refusal("TooManyEntriesInBatchRequest")
	case len(ids) < len(in.Entries) || ids[""]:
		return out, refusal("BatchEntryIdsNotDistinct")
	}
	for _, entry := range in.Entries {
		if i := slices.IndexFunc(q.messages, func(m *Message) bool { return m.ReceiptHandle == entry.ReceiptHandle }); i >= 0 && do(i, entry) {
			out.Successful = append(out.Successful, map[string]string{"Id": entry.ID})
		} else {
			out.Failed = append(out.Failed, map[string]string{"Id": entry.ID, "Code": "ReceiptHandleIsInvalid"})
		}
	}
	return out, nil
}

func (q *queue) delete(in batchInput) (batchOutput, error) {
	return q.each(in, func(i int, _ batchEntry) bool {
		q.messages = slices.Delete(q.messages, i, i+1)
		return true
	})
}

func (q *queue) hide(in batchInput) (batchOutput, error) {
	return q.each(in, func(i int, entry batchEntry) bool {
		message := q.messages[i]
		if entry.VisibilityTimeout == nil || *entry.VisibilityTimeout > longestVisibility || q.now().After(message.hiddenUntil) {
			return false
		}
		message.hiddenUntil = q.now().Add(time.Duration(*entry.VisibilityTimeout) * time.Second)
		return true
	})
}

type attributesInput struct {
	addressed
	AttributeNames []string
}

func (q *queue) attributes(in attributesInput) (map[string]map[string]string, error) {
	known := map[string]int{"VisibilityTimeout": 1, "ApproximateNumberOfMessages": 0, "ApproximateNumberOfMessagesNotVisible": 0}
	for _, message := range q.messages {
		if q.now().Before(message.hiddenUntil) {
			known["ApproximateNumberOfMessagesNotVisible"]++
		} else {
			known["ApproximateNumberOfMessages"]++
		}
	}
	asked := map[string]string{}
	for _, name := range in.AttributeNames {
		value, exists := known[name]
		if !exists {
			return nil, refusal("InvalidAttributeName")
		}
		asked[name] = strconv.Itoa(value)
	}
	return map[string]map[string]string{"Attributes": asked}, nil
}
