// Package sqsfake is Amazon SQS's JSON protocol for the calls that a source makes. It
// checks signatures, refuses unknown fields and keeps to SQS's limits.
package sqsfake

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// The account.
const (
	Region          = "ap-northeast-2"
	AccessKeyID     = "AKIAPABALTESTSOURCE0"
	SecretAccessKey = "a-secret-that-only-the-fake-knows"
	// Account starts the path of a queue's URL.
	Account = "/123456789012/"
)

// Fake is an http.Handler.
type Fake struct {
	// HoldDeletes keeps requests to delete from taking effect or being answered. HeldDeletes counts them.
	HoldDeletes atomic.Bool
	HeldDeletes atomic.Int32

	mu        sync.Mutex
	queues    map[string]*queue
	stoppedAt time.Time
}

// New returns an account with some queues, whose visibility time-out is one second.
func New(names ...string) *Fake {
	f := &Fake{queues: map[string]*queue{}}
	for _, name := range names {
		f.queues[name] = &queue{now: f.now}
	}
	return f
}

func (f *Fake) now() time.Time {
	if f.stoppedAt.IsZero() {
		return time.Now()
	}
	return f.stoppedAt
}

// StopClock keeps a visibility from running out on a slow machine. Time then moves only by pass.
func (f *Fake) StopClock() (pass func(time.Duration)) {
	pass = func(d time.Duration) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.stoppedAt = f.now().Add(d)
	}
	pass(0)
	return pass
}

// refusal is the name of one of SQS's errors.
type refusal string

func (r refusal) Error() string { return string(r) }

const invalidValue = refusal("InvalidParameterValue")

// ServeHTTP implements http.Handler.
func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var reply any
	var err error
	switch action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS."); {
	case !signed(r, body):
		err = refusal("SignatureDoesNotMatch")
	case r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/x-amz-json-1.0":
		err = refusal("UnsupportedOperation")
	case action == "DeleteMessageBatch" && f.HoldDeletes.Load():
		f.HeldDeletes.Add(1)
		<-r.Context().Done()
		return
	case action == "ReceiveMessage":
		reply, err = f.poll(r.Context(), body)
	case action == "DeleteMessageBatch":
		reply, err = call(f, body, (*queue).delete)
	case action == "ChangeMessageVisibilityBatch":
		reply, err = call(f, body, (*queue).hide)
	case action == "SendMessage":
		reply, err = call(f, body, (*queue).send)
	case action == "GetQueueAttributes":
		reply, err = call(f, body, (*queue).attributes)
	default:
		err = refusal("InvalidAction")
	}
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		reply = map[string]string{"__type": "com.amazonaws.sqs#" + err.Error(), "message": "The request of " + AccessKeyID + " was refused."}
	}
	_ = json.NewEncoder(w).Encode(reply) // The caller may have gone.
}

type addressed struct {
	QueueURL string `json:"QueueUrl"`
}

func (a addressed) queueName() string {
	_, name, _ := strings.Cut(a.QueueURL, Account)
	return name
}

func call[In interface{ queueName() string }, Out any](f *Fake, body []byte, do func(*queue, In) (Out, error)) (out Out, err error) {
	var in In
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&in) != nil {
		return out, invalidValue
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	q := f.queues[in.queueName()]
	if q == nil {
		return out, refusal("QueueDoesNotExist")
	}
	return do(q, in)
}

func (f *Fake) poll(ctx context.Context, body []byte) (received, error) {
	for began := time.Now(); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		reply, err := call(f, body, (*queue).receive)
		if err != nil || len(reply.Messages) > 0 || time.Since(began) > reply.wait {
			return reply, err
		}
	}
	return received{}, ctx.Err()
}

// signed signs the request again with the account's keys, and compares.
func signed(r *http.Request, body []byte) bool {
	given := r.Header.Get("Authorization")
	_, names, _ := strings.Cut(given, "SignedHeaders=")
	names, _, _ = strings.Cut(names, ",")
	again, err := http.NewRequestWithContext(r.Context(), r.Method, "http://"+r.Host+r.URL.Path, bytes.NewReader(body))
	at, dateErr := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if err != nil || dateErr != nil {
		return false
	}
	for name := range strings.SplitSeq(names, ";") {
		if name != "host" && name != "content-length" {
			again.Header.Set(name, r.Header.Get(name))
		}
	}
	keys := aws.Credentials{AccessKeyID: AccessKeyID, SecretAccessKey: SecretAccessKey}
	err = v4.NewSigner().SignHTTP(r.Context(), keys, again, fmt.Sprintf("%x", sha256.Sum256(body)), "sqs", Region, at)
	return err == nil && again.Header.Get("Authorization") == given
}

// Put adds messages to a queue, all at once.
func (f *Fake) Put(name string, attributes map[string]string, bodies ...string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	typed := map[string]Attribute{}
	for key, value := range attributes {
		typed[key] = Attribute{DataType: "String", StringValue: value}
	}
	for _, body := range bodies {
		f.queues[name].add(body, typed)
	}
}

// Messages lists what a queue holds, visible or not.
func (f *Fake) Messages(name string) (messages []Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, message := range f.queues[name].messages {
		messages = append(messages, *message)
	}
	return messages
}

// HiddenFor lists how much longer no other reader would get each message of a queue.
func (f *Fake) HiddenFor(name string) (left []time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, message := range f.queues[name].messages {
		left = append(left, message.hiddenUntil.Sub(f.now()))
	}
	return left
}
