package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

const (
	followedTopic = "followers"
	// Every twentieth follower has turned the type off, and is only recorded as left out.
	optOutEvery = 20
)

var zones = []string{"Asia/Seoul", "America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kolkata"}

// follower is the nth subscriber. A third have quiet hours, which are twelve hours away.
func follower(n int, now time.Time) (v1alpha1.Subscriber, error) {
	name, code := person(n)
	attributes, err := v1alpha1.NewValues(map[string]string{"name": name, "code": code})
	s := v1alpha1.Subscriber{
		// Ids are random, so the order of the topic is not that of the table.
		ID: code + "-" + strconv.Itoa(n), Email: recipient(n), Locale: []string{"en", "ko-KR"}[n%2], Timezone: zones[n%len(zones)], Attributes: attributes,
		Preferences: map[string]map[v1alpha1.Channel]v1alpha1.Preference{
			"letter": {v1alpha1.ChannelEmail: {Enabled: n%optOutEvery != optOutEvery-1}}, "comment": {v1alpha1.ChannelPush: {Enabled: n%7 == 0}},
		},
	}
	if n%3 == 0 {
		zone, zoneErr := time.LoadLocation(s.Timezone)
		if zoneErr != nil {
			return s, zoneErr
		}
		clock := func(ahead time.Duration) v1alpha1.TimeOfDay {
			return v1alpha1.TimeOfDay(now.Add(ahead).In(zone).Format("15:04"))
		}
		s.QuietHours = &v1alpha1.DailyWindow{Start: clock(8 * time.Hour), End: clock(16 * time.Hour)}
	}
	return s, err
}

// addFollowers goes through the REST API's bulk form.
func (r *rig) addFollowers(ctx context.Context, count int) error {
	const page, callers = 1000, 2
	type item struct {
		v1alpha1.Subscriber
		Topics []string `json:"topics"`
	}
	importer, err := r.newCaller(ctx, tenant)
	if err != nil {
		return err
	}
	time.Sleep(time.Second) // The authorizer learns of the binding a moment later.
	now := time.Now()
	return inParallel(ctx, callers, (count+page-1)/page, func(_, number int) error {
		var items []item
		for n := number * page; n < min(count, (number+1)*page); n++ {
			subscriber, err := follower(n, now)
			if err != nil {
				return err
			}
			items = append(items, item{subscriber, []string{followedTopic}})
		}
		body, err := json.Marshal(map[string][]item{"items": items})
		if err != nil {
			return err
		}
		if answer, err := importer.call(ctx, http.MethodPost, "subscribers", body); err != nil || !bytes.Contains(answer, []byte(`"failed":[]`)) {
			return errors.Join(err, fmt.Errorf("adding subscribers: %.300s", answer))
		}
		return nil
	})
}

// prepareFanOut starts Pabal, and returns what notifies a topic of count followers and waits until all is recorded.
func (r *rig) prepareFanOut(ctx context.Context, count int) (send func() error, err error) {
	named := metav1.ObjectMeta{Namespace: tenant, Name: "letter"}
	body := letter("{{ subscriber.attributes.name }}", "{{ subscriber.attributes.code }}")
	err = errors.Join(
		r.kube.Create(ctx, &v1alpha1.MessageTemplate{ObjectMeta: named, Spec: v1alpha1.MessageTemplateSpec{DefaultLocale: "en", Variants: []v1alpha1.TemplateVariant{
			{Channel: v1alpha1.ChannelEmail, Content: v1alpha1.Content{Subject: subject, Body: body}},
			{Channel: v1alpha1.ChannelEmail, Locale: "ko", Content: v1alpha1.Content{Subject: "이번 주 소식", Body: "안녕하세요.\n" + body}},
		}}}),
		r.kube.Create(ctx, &v1alpha1.NotificationType{ObjectMeta: named, Spec: v1alpha1.NotificationTypeSpec{
			Template: named.Name, Channels: []v1alpha1.Channel{v1alpha1.ChannelEmail},
		}}),
		r.startPabal(ctx, r.webhookProvider(bulkConnections)),
	)
	if err != nil {
		return nil, err
	}
	return func() error {
		object := &v1alpha1.Notification{ObjectMeta: named, Spec: v1alpha1.NotificationSpec{Type: named.Name, To: v1alpha1.Recipients{Topic: followedTopic}}}
		if err := r.kube.Create(ctx, object); err != nil {
			return err
		}
		if err := r.receiver.await(ctx, hearers(count)); err != nil {
			return err
		}
		return until(ctx, func(ctx context.Context) (bool, error) {
			err := r.kube.Get(ctx, client.ObjectKeyFromObject(object), object)
			return object.Status.Phase.Finished(), err
		})
	}, errors.Join(r.addFollowers(ctx, count), r.settleDatabase(ctx))
}

// settleDatabase does at once what Postgres would do in the minutes after an import, so that it is not timed with the fan-out.
func (r *rig) settleDatabase(ctx context.Context) error {
	database, err := pgx.Connect(ctx, r.databaseURL)
	if err != nil {
		return err
	}
	_, vacuumErr := database.Exec(ctx, "VACUUM ANALYZE subscribers, members")
	_, checkpointErr := database.Exec(ctx, "CHECKPOINT")
	return errors.Join(vacuumErr, checkpointErr, database.Close(ctx))
}

func hearers(followers int) int { return followers - followers/optOutEvery }

func fanOut(ctx context.Context, r *rig) (m measurement, err error) {
	count := scaled(1_000_000)
	if m.baseline, err = r.riverBulkRate(ctx, scaled(100_000)); err != nil {
		return m, err
	}
	preparing := time.Now()
	send, err := r.prepareFanOut(ctx, count)
	if err != nil {
		return m, err
	}
	began := time.Now()
	if err := r.costed(hearers(count), send)(); err != nil {
		return m, err
	}
	m.pabal = float64(hearers(count)) / time.Since(began).Seconds()
	seen, takeErr := r.receiver.take(ctx, hearers(count))
	written, writesErr := r.etcdWrites(ctx)
	peak, peakErr := r.operatorPeakBytes()
	if err := errors.Join(takeErr, writesErr, peakErr); err != nil {
		return m, err
	}
	first := time.Unix(0, slices.Min(slices.Collect(maps.Values(seen.FirstAt))))
	m.notes = fmt.Sprintf("First message after %d ms. Peak memory %.0f MB. %s %d subscribers were added in %.0f s.",
		first.Sub(began).Milliseconds(), peak/megabyte, written, count, began.Sub(preparing).Seconds())
	return m, nil
}

func criticalDuringFanOut(ctx context.Context, r *rig) (measurement, error) {
	const limit = 50
	count := scaled(300_000)
	send, err := r.prepareFanOut(ctx, count)
	if err != nil {
		return measurement{}, err
	}
	return r.criticalDuring(ctx, send, count, hearers(count), limit)
}
