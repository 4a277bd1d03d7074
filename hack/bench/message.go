package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// clients is how many callers send at once.
const clients = 32

func newMessage(n int, priority v1alpha1.Priority) *v1alpha1.Message {
	return &v1alpha1.Message{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: "m-" + strconv.Itoa(n)},
		Spec:       singleSend(n, priority),
	}
}

func singleSend(n int, priority v1alpha1.Priority) v1alpha1.MessageSpec {
	return v1alpha1.MessageSpec{To: recipient(n), DeliverySpec: v1alpha1.DeliverySpec{
		Channel: v1alpha1.ChannelEmail, Priority: priority,
		Content: &v1alpha1.Content{Subject: "Your order has shipped", Body: fmt.Sprintf("Order %d is on its way, and will reach you tomorrow.", n)},
	}}
}

// bareClient makes the writes that the operator makes, with nothing in between.
type bareClient struct{ kube client.Client }

// withBareClient runs measure beside one watcher, and leaves no Message behind.
func (r *rig) withBareClient(ctx context.Context, measure func(bareClient) error) error {
	watcher, err := r.kube.Watch(ctx, &v1alpha1.MessageList{})
	if err != nil {
		return err
	}
	go func() {
		for range watcher.ResultChan() {
			continue
		}
	}()
	err = measure(bareClient{r.kube})
	watcher.Stop()
	if err != nil {
		return err
	}
	return r.kube.DeleteAllOf(ctx, &v1alpha1.Message{}, client.InNamespace(tenant))
}

// send creates and claims a Message, and returns how long that took. Then it stores the result.
func (b bareClient) send(ctx context.Context, n int) (untilClaimed time.Duration, err error) {
	began, message := time.Now(), newMessage(n, "")
	if err := b.kube.Create(ctx, message); err != nil {
		return 0, err
	}
	record, policy := delivery.New(), delivery.NewPolicy(&message.Spec.DeliverySpec, began)
	claim := record.Claim(&policy, delivery.Claim{
		Claimant: "bareclient", Provider: delivery.ProviderID{Name: providerName}, Channel: message.Spec.Channel, Lease: time.Minute,
	}, time.Now())
	if err := b.store(ctx, message, record, metav1.ConditionFalse); err != nil {
		return 0, err
	}
	untilClaimed = time.Since(began)
	record.Learn(&policy, claim, delivery.Result{Outcome: v1alpha1.OutcomeAccepted}, delivery.Vendor{}, time.Now())
	return untilClaimed, b.store(ctx, message, record, metav1.ConditionTrue)
}

func (b bareClient) store(ctx context.Context, message *v1alpha1.Message, record delivery.Record, ready metav1.ConditionStatus) error {
	message.Status.DeliveryStatus = record.Status()
	message.Status.ObjectStatus = v1alpha1.ObjectStatus{ObservedGeneration: message.Generation, Conditions: []metav1.Condition{{
		Type: v1alpha1.ConditionReady, Status: ready, Reason: string(record.Phase), Message: record.Explain(),
		ObservedGeneration: message.Generation, LastTransitionTime: metav1.Now(),
	}}}
	message.ManagedFields = nil // The server keeps its own, so they need not travel.
	return b.kube.Status().Update(ctx, message)
}

func messageRate(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(5000)
	err = r.withBareClient(ctx, func(bare bareClient) error {
		began := time.Now()
		err := inParallel(ctx, clients, count, func(_, n int) error {
			_, err := bare.send(ctx, n)
			return err
		})
		m.baseline = float64(count) / time.Since(began).Seconds()
		return err
	})
	if err != nil {
		return m, err
	}

	if err := r.startPabal(ctx, r.webhookProvider(0)); err != nil {
		return m, err
	}
	m.pabal, err = r.receiver.rate(ctx, count, r.costed(count, func() error {
		if err := inParallel(ctx, clients, count, func(_, n int) error { return r.kube.Create(ctx, newMessage(n, "")) }); err != nil {
			return err
		}
		return r.awaitRecorded(ctx, count)
	}))
	if err != nil {
		return m, err
	}
	m.notes, err = r.etcdWrites(ctx)
	return m, err
}

// paced calls do at a steady pace, for each number below count or until do says to stop.
func paced(ctx context.Context, count int, do func(n int) (more bool, err error)) error {
	ticks := time.NewTicker(time.Second / time.Duration(*pace))
	defer ticks.Stop()
	for n := 0; n < count && ctx.Err() == nil; n++ {
		<-ticks.C
		if more, err := do(n); !more || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// sinceCreation gives, for each recipient in created, how long its message took to arrive.
func sinceCreation(created map[int]time.Time, seen tally) (times []time.Duration) {
	for n, at := range created {
		times = append(times, time.Unix(0, seen.FirstAt[n]).Sub(at))
	}
	return times
}

func messageLatency(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(500)
	var bareTimes []time.Duration
	err = r.withBareClient(ctx, func(bare bareClient) error {
		return paced(ctx, count, func(n int) (bool, error) {
			took, err := bare.send(ctx, n)
			bareTimes = append(bareTimes, took)
			return true, err
		})
	})
	if err != nil {
		return m, err
	}

	if err := r.startPabal(ctx, r.webhookProvider(0)); err != nil {
		return m, err
	}
	created := map[int]time.Time{}
	err = paced(ctx, count, func(n int) (bool, error) {
		created[n] = time.Now()
		return true, r.kube.Create(ctx, newMessage(n, ""))
	})
	if err != nil {
		return m, err
	}
	if err := r.receiver.await(ctx, count); err != nil {
		return m, err
	}
	seen, err := r.receiver.take(ctx, count)
	times := sinceCreation(created, seen)
	return measurement{
		pabal: percentile(times, 50), baseline: percentile(bareTimes, 50),
		notes: fmt.Sprintf("At p99: Pabal %.1f ms, the bare client %.1f ms.", percentile(times, 99), percentile(bareTimes, 99)),
	}, err
}
