// Package stats_test asks the real program for statistics and for a subscriber's history.
package stats_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/stats"
	"github.com/pabal-dev/pabal/test/harness"
)

func TestStats(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "stats")
}

var _ = Describe("Statistics", Ordered, ContinueOnFailure, func() {
	var (
		cluster           *harness.Cluster
		operator, standby *harness.Operator
		db                *postgres.DB
		team              *harness.Tenant
		token             string
	)

	get := func(token, path string, into any) int {
		GinkgoHelper()
		request, err := http.NewRequest(http.MethodGet, standby.APIURL+"/v1/namespaces/"+team.Namespace+"/"+path, nil)
		Expect(err).NotTo(HaveOccurred())
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		Expect(err).NotTo(HaveOccurred())
		if into != nil {
			Expect(response.StatusCode).To(Equal(http.StatusOK), string(body))
			Expect(json.Unmarshal(body, into)).To(Succeed())
		}
		return response.StatusCode
	}
	report := func(query string) (report stats.Report) {
		get(token, "stats"+query, &report)
		return report
	}
	pabal := func(args ...string) string {
		GinkgoHelper()
		command := cluster.Command(append(args, "-n", team.Namespace, "--api-url", operator.APIURL)...)
		command.Stderr = GinkgoWriter
		out, err := command.Output()
		Expect(err).NotTo(HaveOccurred())
		return string(out)
	}

	BeforeAll(func() {
		cluster = harness.StartCluster()
		database := harness.StartPostgres().NewDatabase()
		operator = cluster.StartOperator(database.Flag())
		standby, db, team = cluster.StartOperator(database.Flag()), database.OpenFor(cluster), cluster.NewTenant()
		token = team.Token("pabal-admin")

		team.AddProvider("sandbox", "channels: [email, sms, push], sandbox: {}")
		team.Add("MessageBatch", "texts", `channel: sms, category: order, content: {body: Hi, data: {sandbox: Delivered}}, entries: "`+
			`{\"to\": \"+821012345671\"}\n{\"to\": \"+821012345672\"}\n{\"to\": \"+821012345673\"}\n`+
			`{\"to\": \"+821012345674\", \"content\": {\"body\": \"Hi\", \"data\": {\"sandbox\": \"Undelivered\"}}}\n{\"to\": \"nonsense\"}"`)
		team.Add("Message", "mail", "channel: email, to: kim@example.com, category: order, content: {subject: Hi, body: Hi}")
		for _, name := range []string{"seen", "unseen"} {
			team.Add("Message", name, "channel: push, to: "+name+", category: news, device: {platform: fcm}, content: {body: Hi}")
		}
		Eventually(report).WithArguments("").Should(HaveField("Total", And(HaveField("Queued", int64(8)), HaveField("Pending", int64(0)))))
	})

	It("are null where a channel cannot know", func() {
		all := report("?days=1")
		Expect(all.Channels).To(HaveExactElements(
			And(HaveField("Channel", v1alpha1.ChannelEmail), HaveField("Rates", stats.Rates{Delivery: new(1.0), OptOut: new(0.0)})),
			And(HaveField("Channel", v1alpha1.ChannelPush), HaveField("Rates", stats.Rates{Delivery: new(1.0)})),
			And(HaveField("Channel", v1alpha1.ChannelSMS), HaveField("Rates", stats.Rates{Delivery: new(0.8), Reach: new(0.75)}))))
		Expect(all.Failures).To(HaveExactElements(HaveField("Reason", v1alpha1.ReasonInvalid), HaveField("Reason", v1alpha1.ReasonUndelivered)))
		Expect(all.Providers[0]).To(Equal(stats.ProviderCount{Provider: "sandbox", Channel: "sms", Standing: stats.Standing{Sent: 3, Failed: 1}}))
		Expect(all.Series).To(HaveLen(24))
		Expect(report("?category=order&timezone=Asia/Seoul")).To(And(HaveField("Series", HaveLen(30)), HaveField("Total.Queued", int64(6))))
	})

	It("count a receipt, which history shows while the Message is live", func(ctx context.Context) {
		rows, err := archive.New(db, archive.Options{Retention: archive.DefaultRetention}).Search(ctx, archive.Query{Namespace: team.Namespace, Filter: v1alpha1.HistoryFilter{ID: "seen"}})
		Expect(err).NotTo(HaveOccurred())
		Expect(db.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
			return archive.Engage(ctx, tx, []archive.Engagement{{Delivery: rows[0].Position, Event: archive.Opened, DeviceType: "Pixel"}})
		})).To(Succeed())
		Eventually(report).WithArguments("?category=news").Should(HaveField("Total.Rates", stats.Rates{Delivery: new(1.0), Open: new(0.5)}))

		var one v1alpha1.Delivery
		var page v1alpha1.DeliveryPage
		get(token, "messages/seen", &one)
		get(token, "messages?id=seen", &page)
		Expect(append(page.Items, one)).To(And(HaveLen(2), HaveEach(And(HaveField("OpenedAt", Not(BeNil())), HaveField("DeviceType", "Pixel")))))
	})

	It("are printed as a table and as JSON", func() {
		Expect(pabal("stats", "--category", "order")).To(MatchRegexp(`^CHANNEL +TYPE +QUEUED .* OPT-OUT\n` +
			`email +order +1 +1 +0 +0 +100.0% +- +- +- +0.0%\nsms +order +5 +4 +2 +0 +80.0% +75.0% +- +- +-\n$`))
		var printed stats.Report
		Expect(json.Unmarshal([]byte(pabal("stats", "-o", "json", "--days", "7")), &printed)).To(Succeed())
		Expect(printed).To(And(HaveField("Types", report("").Types), HaveField("Series", HaveLen(7))))
	})

	It("refuse bad parameters, and callers without the right", func() {
		for _, query := range []string{"days=0", "days=many", "days=99999", "category=", "timezone=Mars/Base", "timezone=Local", "channel=sms"} {
			Expect(get(token, "stats?"+query, nil)).To(Equal(http.StatusUnprocessableEntity), query)
		}
		searcher := team.TokenWith(rbacv1.PolicyRule{APIGroups: []string{"pabal.dev"}, Resources: []string{"history"}, Verbs: []string{"get", "list"}})
		Expect(get(searcher, "stats", nil)).To(Equal(http.StatusForbidden))
		Expect(get(cluster.NewTenant().Token("pabal-admin"), "stats", nil)).To(Equal(http.StatusForbidden))
	})

	It("count as left out what follows a bounce, and history tells the subscriber's story", func() {
		const toLee = "channel: email, to: lee@example.com, subscriber: lee, category: story, "
		team.Add("Message", "first", toLee+"ttlAfterFinished: 0s, content: {subject: Hi, body: Hi, data: {sandbox: Bounced}}")
		Eventually(report).WithArguments("?category=story").Should(HaveField("Failures", ConsistOf(HaveField("Reason", v1alpha1.ReasonBounced))))
		// With a type it waits for a slow database, where a plain message would go unchecked.
		team.Add("Message", "second", toLee+"notificationType: story, content: {subject: Hi, body: Hi}")
		Eventually(report).WithArguments("?category=story").Should(HaveField("LeftOut", ConsistOf(HaveField("Reason", v1alpha1.ReasonSuppressed))))

		var page v1alpha1.DeliveryPage
		get(token, "messages?subscriber=lee", &page)
		Expect(page.Items).To(ConsistOf(HaveField("ID", "first"), And(HaveField("ID", "second"), HaveField("Subscriber", "lee"))))
		Expect(pabal("history", "--subscriber", "lee")).To(And(ContainSubstring("Bounced"), ContainSubstring("Suppressed"), Not(ContainSubstring("kim@"))))
	})
})
