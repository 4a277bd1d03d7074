package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// All followers, who take three pages, are in one topic, and the first few in another.
const followers, regulars = 2500, 20

func (l *load) addAudience() {
	const text = "{% for event in digest.events %}{{ event.number }} {% endfor %}"
	l.Add("MessageTemplate", "events", fmt.Sprintf("variants: [{channel: %s, subject: News, body: %q}]", plainChannel, text))
	l.Add("MessageTemplate", "event", fmt.Sprintf(`variants: [{channel: %s, subject: News, body: "{{ number }}"}]`, plainChannel))
	// Neither is of normal priority, which would wait a minute after a vendor's error.
	l.Add("NotificationType", "post", fmt.Sprintf("template: event, channels: [%s], priority: high", plainChannel))
	l.Add("NotificationType", "comment", fmt.Sprintf("template: events, channels: [%s], priority: low, digest: {window: 2s}", plainChannel))

	type person struct {
		ID     string   `json:"id"`
		Email  string   `json:"email"`
		Topics []string `json:"topics"`
	}
	people := make([]person, followers)
	for n := range people {
		people[n] = person{follower(n), followerAddress(n), []string{"followers"}}
		if n < regulars {
			people[n].Topics = append(people[n].Topics, "regulars")
		}
	}
	for page := range slices.Chunk(people, 1000) {
		Eventually(func() (struct{ Failed []struct{} }, error) {
			return call[struct{ Failed []struct{} }](context.Background(), l, http.MethodPost, "subscribers", &map[string][]person{"items": page})
		}).Should(HaveField("Failed", BeEmpty()))
	}
}

func notification(o *order, kind string, firstFollower int) v1alpha1.NotificationSpec {
	o.notification, o.firstFollower = kind, firstFollower
	variables, err := v1alpha1.NewValues(map[string]int{"number": int(o.first) - firstFollower})
	Expect(err).NotTo(HaveOccurred())
	return v1alpha1.NotificationSpec{Type: kind, Variables: variables}
}

func (l *load) notifyPeople(ctx context.Context, o *order) error {
	spec := notification(o, "post", int(o.first)%(followers-o.count))
	for i := range o.count {
		spec.To.Subscribers = append(spec.To.Subscribers, follower(o.firstFollower+i))
	}
	spec.IdempotencyKey = o.name()
	return postKeyed(ctx, l, o, "notifications", spec)
}

func (l *load) notifyTopic(ctx context.Context, o *order) error {
	spec := notification(o, "post", 0)
	spec.To.Topic = "followers"
	return l.create(ctx, o, &v1alpha1.Notification{Spec: spec})
}

func (l *load) notifyRegulars(ctx context.Context, o *order) error {
	spec := notification(o, "comment", 0)
	spec.To.Topic, spec.IdempotencyKey = "regulars", o.name()
	return postKeyed(ctx, l, o, "notifications", spec)
}
