package rest_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/controllers"
	"github.com/pabal-dev/pabal/test/harness"
)

// ask puts a HistoryQuery, and waits for its answer.
func ask(tenant *harness.Tenant, filter v1alpha1.HistoryFilter) (page v1alpha1.DeliveryPage, err error) {
	GinkgoHelper()
	query := &v1alpha1.HistoryQuery{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Namespace, GenerateName: "query-"}, Spec: filter}
	Expect(tenant.Create(context.Background(), query)).To(Succeed())
	DeferCleanup(func(ctx context.Context) error { return client.IgnoreNotFound(tenant.Delete(ctx, query)) })
	read := harness.Read[v1alpha1.HistoryQuery](tenant, query.Name)
	Eventually(read).ShouldNot(HaveField("Status", BeZero()))
	answered, err := read()
	Expect(err).NotTo(HaveOccurred())
	if answered.Status.Error != "" {
		return page, errors.New(answered.Status.Error)
	}
	text, err := gzip.NewReader(bytes.NewReader(answered.Status.PageGzip))
	Expect(err).NotTo(HaveOccurred())
	return page, json.NewDecoder(text).Decode(&page)
}

var _ = DescribeTableSubtree("Searching", Ordered, ContinueOnFailure, func(withDatabase bool) {
	var tenant *harness.Tenant
	var api, follower caller
	// all holds each delivery as its lookup gives it.
	var all []v1alpha1.Delivery
	var sentBatch string

	BeforeAll(func() {
		first, second := startPair(append(databaseFlags(withDatabase), "--default-region=KR")...)
		tenant, _, api = newTeam(first)
		follower = api.at(second)
		ttl, objects := `"ttlAfterFinished": "1h"`, 6
		if withDatabase {
			ttl, objects = `"ttlAfterFinished": "0s"`, 3
		}
		ids := []string{
			api.send(`{"channel": "sms", "to": "010-1234-5678", "content": {"body": "Hi"}, "idempotencyKey": "order-1", ` + ttl + `}`),
			api.send(`{"channel": "sms", "to": "+821012345678", "content": {"body": "Hi"}, "category": "order", ` + nextYears + `}`),
			api.send(email("not an address", `"category": "order"`, ttl)),
		}
		time.Sleep(time.Second) // Times of registration are in seconds.
		sentBatch = api.sendBatch(batch(0, 9, ttl))
		for _, name := range []string{sentBatch, api.sendBatch(batch(5, 9, nextYears)), api.sendBatch(batch(3, 9, `"category": "order"`))} {
			for n := range 9 {
				ids = append(ids, fmt.Sprint(name, ":", n))
			}
		}
		for _, id := range ids {
			for _, replica := range []caller{api, follower} {
				Eventually(replica.lookup).WithArguments(id).Should(SatisfyAny(haveEnded(), HaveField("Reason", v1alpha1.ReasonScheduled)))
			}
			all = append(all, api.lookup(id))
		}
		awaitDeletion(tenant, objects)
		// A lookup may have been ahead of the follower's watch.
		Eventually(follower.search).WithArguments("").Should(ConsistOf(all))

		_, _, stranger := newTeam(first)
		stranger.send(email(user(5), `"category": "order"`))
	})

	It("gives each match once, newest first, whatever the size of the pages", func() {
		type match = func(v1alpha1.Delivery) bool
		isSMS := func(d v1alpha1.Delivery) bool { return d.Channel == v1alpha1.ChannelSMS }
		border := all[3].CreatedAt.UTC()
		for query, matches := range map[string]match{
			"":                                     func(v1alpha1.Delivery) bool { return true },
			"channel=sms":                          isSMS,
			"to=01012345678":                       isSMS,
			"to=+82 10-1234-5678":                  isSMS,
			"to=USER5@example.com":                 func(d v1alpha1.Delivery) bool { return d.To == user(5) },
			"key=order-1":                          func(d v1alpha1.Delivery) bool { return d.ID == all[0].ID },
			"id=" + all[4].ID:                      func(d v1alpha1.Delivery) bool { return d.ID == all[4].ID },
			"id=" + sentBatch:                      func(d v1alpha1.Delivery) bool { return strings.HasPrefix(d.ID, sentBatch) },
			"phase=PENDING":                        func(d v1alpha1.Delivery) bool { return d.Phase == v1alpha1.PhasePending },
			"category=order&phase=SENT":            func(d v1alpha1.Delivery) bool { return d.Category == "order" && d.Phase == v1alpha1.PhaseSent },
			"providerMessageID=vendor-3":           func(d v1alpha1.Delivery) bool { return d.ProviderMessageID == "vendor-3" },
			"since=" + border.Format(time.RFC3339): func(d v1alpha1.Delivery) bool { return !d.CreatedAt.UTC().Before(border) },
			"until=" + border.Format(time.RFC3339): func(d v1alpha1.Delivery) bool { return d.CreatedAt.UTC().Before(border) },
		} {
			By(query)
			expected := slices.DeleteFunc(slices.Clone(all), func(d v1alpha1.Delivery) bool { return !matches(d) })
			Expect(expected).NotTo(BeEmpty())
			query = strings.ReplaceAll(query, " ", "%20")
			found := api.search(query)
			Expect(found).To(ConsistOf(expected))
			Expect(slices.IsSortedFunc(found, func(a, b v1alpha1.Delivery) int { return b.CreatedAt.Compare(a.CreatedAt.Time) })).To(BeTrue())
			for _, limit := range []string{"1", "4", "9"} {
				Expect(follower.search(query + "&limit=" + limit)).To(Equal(found))
			}
		}
		Expect(api.get("messages?to=nobody@example.com").Body).To(MatchJSON(`{"items": []}`))
	})

	It("answers for a batch and a cancel alike whether or not the object is left", func() {
		Expect(follower.batchStatus(sentBatch)).To(SatisfyAll(HaveField("Phase", v1alpha1.PhaseSent), HaveField("Counts", v1alpha1.Counts{Sent: 9})))
		for _, id := range []string{all[0].ID, sentBatch, sentBatch + ":8"} {
			Expect(follower.cancel(id)).To(beProblem(http.StatusConflict, "it has ended as SENT"))
		}
		Expect(follower.get("messages/" + sentBatch)).To(beProblem(http.StatusNotFound, ""))
	})

	It("answers a HistoryQuery as it answers over REST", func() {
		Expect(ask(tenant, v1alpha1.HistoryFilter{Limit: 7})).To(Equal(decode[v1alpha1.DeliveryPage](api.get("messages?limit=7"), http.StatusOK)))
		Expect(ask(tenant, v1alpha1.HistoryFilter{After: "x"})).Error().To(MatchError(HavePrefix("after: ")))
	})

	It("shortens a HistoryQuery's page that would be too large", func() {
		team := cluster.NewTenant()
		var lines strings.Builder
		for range 100 {
			var token string
			for range 150 {
				token += rand.Text()
			}
			fmt.Fprintf(&lines, `{"to": %q}`+"\n", token)
		}
		for _, name := range []string{"first", "second"} {
			team.Add("MessageBatch", name, fmt.Sprintf(`channel: push, content: {body: Hi}, %s, entries: %q`, nextYears, lines.String()))
			Eventually(team.BatchStatus(name)).Should(HaveField("Reason", v1alpha1.ReasonScheduled))
		}

		var ids []string
		for filter := (v1alpha1.HistoryFilter{Limit: 1000}); ids == nil || filter.After != ""; {
			page, err := ask(team, filter)
			Expect(err).NotTo(HaveOccurred())
			Expect(len(page.Items)).To(BeNumerically("<", 200))
			ids, filter.After = append(ids, idsOf(page.Items)...), page.Next
		}
		Expect(ids).To(HaveLen(200))
		Expect(slices.Compact(slices.Sorted(slices.Values(ids)))).To(HaveLen(200))
	})
},
	Entry("without a database", false),
	Entry("with a database", true),
)

var _ = It("prefers the live state to an archive that is behind", func() {
	database := postgres.NewDatabase()
	archiving := cluster.StartOperator(database.Flag())
	_, _, api := newTeam(archiving)
	stale, current := api.sendBatch(batch(0, 10, nextYears)), api.sendBatch(batch(10, 10, nextYears))
	Eventually(harness.Column[int](database, "SELECT count(*) FROM deliveries WHERE reason = 'Scheduled'")).Should(ConsistOf(20))
	archiving.Terminate().Wait(time.Minute)

	// A leader without the database changes an object, and archives nothing.
	startLeader()
	api = api.at(startFollower(database.Flag()))
	Eventually(api.get).WithArguments("messages").Should(HaveField("Status", http.StatusOK))
	api.cancel(stale).id()
	Eventually(api.batchStatus).WithArguments(stale).Should(HaveField("Phase", v1alpha1.PhaseFailed))
	unarchived := api.send(email(user(0), nextYears))

	Eventually(api.search).WithArguments("limit=3").Should(HaveLen(21))
	Expect(idsOf(api.search("limit=3&phase=FAILED"))).To(SatisfyAll(HaveLen(10), HaveEach(HavePrefix(stale))))
	Expect(idsOf(api.search("limit=3&phase=PENDING"))).To(SatisfyAll(HaveLen(11), HaveEach(SatisfyAny(HavePrefix(current), Equal(unarchived)))))
})

var _ = It("deletes a HistoryQuery a minute after it was put", func(ctx context.Context) {
	tenant := cluster.NewTenant()
	tenant.Add("HistoryQuery", "old", "")
	query, err := harness.Read[v1alpha1.HistoryQuery](tenant, "old")()
	Expect(err).NotTo(HaveOccurred())
	request := ctrl.Request{NamespacedName: client.ObjectKeyFromObject(query)}
	query.Status.Error = "answered"
	Expect(tenant.Status().Update(ctx, query)).To(Succeed())
	reconcileAfter := func(age time.Duration) (ctrl.Result, error) {
		return (&controllers.HistoryQueries{Client: tenant, Clock: clocktesting.NewFakePassiveClock(query.CreationTimestamp.Add(age))}).Reconcile(ctx, request)
	}

	Expect(reconcileAfter(45 * time.Second)).To(HaveField("RequeueAfter", 15*time.Second))
	Expect(reconcileAfter(time.Minute)).To(BeZero())
	Expect(tenant.Get(ctx, request.NamespacedName, query)).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
})
