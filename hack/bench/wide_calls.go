package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

func keyedRequests(ctx context.Context, r *rig, count int) (func() error, error) {
	c, err := r.newCaller(ctx, tenant)
	return r.received(ctx, count, func() error {
		return inParallel(ctx, clients, count, func(_, n int) error {
			spec := singleSend(n, "")
			spec.IdempotencyKey = recipient(n)
			return post(ctx, c, "messages", spec)
		})
	}), errors.Join(err, r.startPabal(ctx, r.webhookProvider(bulkConnections)))
}

func smallBatches(ctx context.Context, r *rig, count int) (func() error, error) {
	const size = 50
	c, callerErr := r.newCaller(ctx, tenant)
	_, err := r.prepareBulk(ctx, r.webhookProvider(bulkConnections), 0)
	return r.received(ctx, count, func() error {
		return inParts(ctx, count, size, func(first, size int) error { return post(ctx, c, "batches", letters(first, size)) })
	}), errors.Join(callerErr, err)
}

// smallTenants take turns to send ten messages each through one shared provider, so no two requests share a write.
func smallTenants(ctx context.Context, r *rig, count int) (func() error, error) {
	const each = 10
	tenants := make([]caller, max(1, count/each))
	err := inParallel(ctx, clients, len(tenants), func(_, n int) (err error) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team-" + strconv.Itoa(n)}}
		if err = r.kube.Create(ctx, namespace); err == nil {
			tenants[n], err = r.newCaller(ctx, namespace.Name)
		}
		return err
	})
	provider := r.webhookProvider(bulkConnections)
	provider.SharedWith = &metav1.LabelSelector{}
	return r.received(ctx, count, func() error {
		return inParallel(ctx, clients, count, func(_, n int) error { return post(ctx, tenants[n%len(tenants)], "messages", singleSend(n, "")) })
	}), errors.Join(err, r.startPabal(ctx, provider))
}

// singleNotifications each name one subscriber.
func singleNotifications(ctx context.Context, r *rig, count int) (func() error, error) {
	c, callerErr := r.newCaller(ctx, tenant)
	_, err := r.prepareFanOut(ctx, count)
	return r.received(ctx, hearers(count), func() error {
		return inParallel(ctx, clients, count, func(_, n int) error {
			named, err := follower(n, time.Now())
			return errors.Join(err, post(ctx, c, "notifications", v1alpha1.NotificationSpec{Type: "letter", To: v1alpha1.Recipients{Subscribers: []string{named.ID}}}))
		})
	}), errors.Join(callerErr, err)
}
