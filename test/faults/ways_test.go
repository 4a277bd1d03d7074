package faults_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	pabal "github.com/pabal-dev/pabal/client"
)

const source = "orders"

// message is a letter's spec. The number picks its priority, its channel and what is done in doubt.
func message(l letter) v1alpha1.MessageSpec {
	spec := pabal.Text(plainChannel, l.address(), "Your order has shipped.")
	spec.Content.Subject = "Shipped"
	spec.Retry = &v1alpha1.Retry{MaxAttempts: 3, Backoff: v1alpha1.NewDuration(500 * time.Millisecond)}
	spec.Priority = v1alpha1.Priorities()[l%4]
	if l%7 == 0 {
		spec.Channel = reportingChannel
	}
	if l%11 == 0 {
		spec.OnUnknownOutcome = v1alpha1.UnknownOutcomeFail
	}
	return spec
}

func batch(o *order) v1alpha1.MessageBatchSpec {
	var entries strings.Builder
	for i := range letter(o.count) {
		fmt.Fprintf(&entries, "{\"to\": %q}\n", (o.first + i).address())
	}
	return v1alpha1.MessageBatchSpec{DeliverySpec: message(o.first / letter(o.count)).DeliverySpec, Entries: entries.String()}
}

// shortLived has an object deleted as soon as it is archived, which leaves only its key to stop a repeat.
func shortLived(spec *v1alpha1.DeliverySpec) { spec.TTLAfterFinished = v1alpha1.NewDuration(0) }

func (l *load) create(ctx context.Context, o *order, object client.Object) error {
	object.SetNamespace(l.Namespace)
	object.SetName(o.name())
	err := client.IgnoreAlreadyExists(l.Create(ctx, object))
	if err == nil {
		o.accept(o.name())
	}
	return err
}

func (l *load) createMessage(ctx context.Context, o *order) error {
	return l.create(ctx, o, &v1alpha1.Message{Spec: message(o.first)})
}

func (l *load) createBatch(ctx context.Context, o *order) error {
	spec := batch(o)
	spec.Channel = plainChannel
	return l.create(ctx, o, &v1alpha1.MessageBatch{Spec: spec})
}

func (l *load) goClient() func(context.Context, *order) error {
	sender, err := pabal.New(l.Config, l.Namespace)
	Expect(err).NotTo(HaveOccurred())
	return func(ctx context.Context, o *order) error {
		stored, err := sender.Send(ctx, message(o.first), pabal.Named(o.name()))
		if err == nil {
			o.accept(stored.Name)
		}
		return err
	}
}

func (l *load) sendFile(folder string) func(context.Context, *order) error {
	return func(ctx context.Context, o *order) error {
		rows := []string{"email"}
		for i := range letter(o.count) {
			rows = append(rows, (o.first + i).address())
		}
		path := filepath.Join(folder, o.name()+".csv")
		Expect(os.WriteFile(path, []byte(strings.Join(rows, "\n")), 0o600)).To(Succeed())
		var output bytes.Buffer
		command := l.Command("send", "--namespace", l.Namespace, "--channel", string(plainChannel), "--priority", "high",
			"--subject", "News", "--body", "Spring is here.", "--name", o.name(), "--file", path)
		command.Stderr = &output
		Expect(command.Start()).To(Succeed())
		defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()
		if err := command.Wait(); err != nil {
			return fmt.Errorf("%w: %s", err, &output)
		}
		o.accepted = true
		return nil
	}
}

// errNotStored marks the failures after which a request without a key may be repeated.
var errNotStored = errors.New("nothing was stored")

// call asks any replica. An answer that no caller should get is kept, and fails the run.
func call[Answer, Body any](ctx context.Context, s *load, method, path string, body *Body) (answer Answer, err error) {
	var encoded []byte
	if body != nil {
		encoded, err = json.Marshal(body)
		Expect(err).NotTo(HaveOccurred())
	}
	request, err := http.NewRequestWithContext(ctx, method, s.fleet.any().apiURL+"/v1/namespaces/"+s.Namespace+"/"+path, bytes.NewReader(encoded))
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := s.client.Do(request)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return answer, errors.Join(errNotStored, err)
	} else if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	problem := fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	switch response.StatusCode {
	case http.StatusOK, http.StatusAccepted:
		return answer, errors.Join(err, json.Unmarshal(text, &answer))
	case http.StatusTooManyRequests:
		return answer, errors.Join(errNotStored, problem)
	case http.StatusServiceUnavailable:
		return answer, problem
	default:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.errors["wrong answer "+response.Status] = problem
		return answer, problem
	}
}

func post[Spec any](ctx context.Context, l *load, o *order, path string, spec Spec) error {
	answer, err := call[struct{ ID string }](ctx, l, http.MethodPost, path, &spec)
	if err == nil {
		o.accept(answer.ID)
	}
	return err
}

// postKeyed sends some requests twice although they were answered, as a caller that crashed would.
func postKeyed[Spec any](ctx context.Context, l *load, o *order, path string, spec Spec) error {
	err := post(ctx, l, o, path, spec)
	if err == nil && len(o.ids) == 1 && int(o.first)/o.count%5 == 0 {
		return post(ctx, l, o, path, spec)
	}
	return err
}

func (l *load) postMessage(ctx context.Context, o *order) error {
	err := post(ctx, l, o, "messages", message(o.first))
	if o.inDoubt = err != nil && !errors.Is(err, errNotStored); o.inDoubt {
		time.Sleep(retryAfter)
		return nil
	}
	return err
}

func (l *load) postKeyedMessage(ctx context.Context, o *order) error {
	spec := message(o.first)
	spec.IdempotencyKey = o.name()
	shortLived(&spec.DeliverySpec)
	return postKeyed(ctx, l, o, "messages", spec)
}

func (l *load) postBatch(ctx context.Context, o *order) error {
	spec := batch(o)
	spec.Channel, spec.IdempotencyKey = reportingChannel, o.name()
	shortLived(&spec.DeliverySpec)
	return postKeyed(ctx, l, o, "batches", spec)
}

// kafka publishes a tenth of its records twice, under a key. The others are known by their offsets.
func (l *load) kafka() func(context.Context, *order) error {
	const topic = "notifications"
	brokers, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.SeedTopics(3, topic))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(brokers.Close)
	producer, err := kgo.NewClient(kgo.SeedBrokers(brokers.ListenAddrs()...), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(producer.Close)
	l.Add("MessageSource", source, fmt.Sprintf("kafka: {brokers: [%q], topic: %s}", brokers.ListenAddrs()[0], topic))

	return func(ctx context.Context, o *order) error {
		var records []*kgo.Record
		for i := range letter(o.count) {
			spec, copies := message(o.first+i), 1
			if i%10 == 0 {
				spec.IdempotencyKey, copies = spec.To, 2
			}
			if i >= 10 {
				spec.Channel = plainChannel
			}
			shortLived(&spec.DeliverySpec)
			encoded, err := json.Marshal(spec)
			Expect(err).NotTo(HaveOccurred())
			for range copies {
				records = append(records, kgo.SliceRecord(encoded))
			}
		}
		err := producer.ProduceSync(ctx, records...).FirstErr()
		o.accepted = err == nil
		return err
	}
}
