package monitoring_test

import (
	"context"
	"net/http"
	"regexp"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/twmb/franz-go/pkg/kgo"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/config"
	"github.com/pabal-dev/pabal/test/harness"
)

var (
	metricName = regexp.MustCompile(`\b(?:pabal|process)_\w+`)
	// labelNames finds the label of a matcher, or those of a grouping.
	labelNames = regexp.MustCompile(`(\w+)=~?"|by \(([^)]+)\)`)
)

// sum adds up the series of some replicas whose text begins with a prefix.
func sum(prefix string, replicas ...*harness.Operator) func() float64 {
	return func() (total float64) {
		for _, replica := range replicas {
			total += must(replica.Metric(prefix)())
		}
		return total
	}
}

var _ = Describe("Metrics", Ordered, ContinueOnFailure, func() {
	var leader, other *harness.Operator
	var shop *team

	BeforeAll(func() {
		flags := []string{database.Flag(), "--leader-elect", "--shards=4"}
		leader = cluster.StartOperator(flags...)
		Eventually(sum("pabal_leader ", leader)).Should(Equal(1.0))
		other, shop = cluster.StartOperator(flags...), newTeam(leader)
		shop.addFans(3)
	})

	It("add up to one leader and to all the shards", func() {
		Eventually(sum("pabal_shards ", other)).Should(Equal(2.0))
		Eventually(sum("pabal_shards ", leader, other)).Should(Equal(4.0))
		Expect(sum("pabal_shards_wanted ", other)()).To(Equal(4.0))
		Expect(sum("pabal_leader ", leader, other)()).To(Equal(1.0))
	})

	It("count REST's refusals", func() {
		status, _ := shop.post("messages", `{"to": "nobody"}`, "")
		Expect(status).To(Equal(http.StatusUnprocessableEntity))
		shop.send("messages", email(0), "")
		Expect(sum(`pabal_api_refusals_total{code="422",operation="sendMessage"}`, leader)()).To(Equal(1.0))
		Expect(sum("pabal_api_refusals_total", leader)()).To(Equal(1.0))
	})

	It("count the Notifications that wait, and what they hold", func() {
		shop.Add("Notification", "early", "type: digest, to: {topic: fans}")
		waiting := sum(`pabal_notifications{phase="PENDING",reason="NoType"}`, other)
		Eventually(waiting).Should(Equal(1.0))
		shop.Add("NotificationType", "digest", "template: news, channels: [email], digest: {window: 1h}")
		Eventually(sum("pabal_held_events ", other)).Should(Equal(3.0))
		Eventually(waiting).Should(BeZero())
		Expect(sum("pabal_release_delay_seconds ", leader)()).To(BeZero())
	})

	It("show a release that is late", func(ctx context.Context) {
		Expect(cluster.Delete(ctx, shop.Object("{apiVersion: pabal.dev/v1alpha1, kind: NotificationType, metadata: {name: digest}}"))).To(Succeed())
		shop.Add("Notification", "witness", "type: digest, to: {subscribers: [nobody]}")
		Eventually(sum(`pabal_notifications{phase="PENDING",reason="NoType"}`, leader)).Should(BeNumerically(">", 0))
		Expect(harness.Column[int](database, `UPDATE held SET due_at = now() - interval '1 hour' RETURNING 1`)()).To(HaveLen(3))
		Eventually(sum("pabal_release_delay_seconds ", leader)).Should(BeNumerically(">=", 3600))

		shop.Add("NotificationType", "digest", "template: news, channels: [email], digest: {window: 1h}")
		Eventually(sum("pabal_release_delay_seconds ", leader)).Should(BeZero())
		Eventually(sum("pabal_held_events ", other)).Should(BeZero())
	})

	It("show a batch that the cluster will not create", func(ctx context.Context) {
		none := corev1.ResourceList{"count/messagebatches.pabal.dev": resource.MustParse("0")}
		quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: shop.Namespace, Name: "none"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
		Expect(cluster.Create(ctx, quota)).To(Succeed())
		quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
		Expect(cluster.Status().Update(ctx, quota)).To(Succeed())
		Eventually(func() error {
			probe := shop.Object("{apiVersion: pabal.dev/v1alpha1, kind: MessageBatch, metadata: {name: probe}, spec: {" + harness.Entries(0, 1) + "}}")
			return cluster.Create(ctx, probe, client.DryRunAll)
		}).Should(MatchError(ContainSubstring("exceeded quota")))
		shop.Add("Notification", "refused", "type: news, to: {topic: fans}")
		Eventually(sum("pabal_outbox_oldest_seconds ", leader)).Should(BeNumerically(">", 0))

		Expect(cluster.Delete(ctx, quota)).To(Succeed())
		Eventually(sum("pabal_outbox_oldest_seconds ", leader)).Should(BeZero())
	})

	It("follow a source, and include all that the rules and the dashboard name", func() {
		shop.readKafka(kgo.StringRecord(email(1)), kgo.StringRecord(email(2)), kgo.StringRecord("nonsense"))
		Eventually(sum(`pabal_source_records_total{outcome="accepted"`, leader, other)).Should(Equal(2.0))
		Eventually(sum(`pabal_source_records_total{outcome="rejected"`, leader, other)).Should(Equal(1.0))
		Eventually(sum("pabal_source_ready{", leader, other)).Should(Equal(1.0))

		queries := dashboardQueries()
		for _, rule := range alertRules() {
			queries = append(queries, rule.Expr)
		}
		Eventually(func() []string { return unexposed(queries, must(leader.Metrics())+must(other.Metrics())) }).Should(BeEmpty())

		shop.Edit("MessageSource", "in", "spec: {secretRef: {name: missing}}")
		Eventually(leader.Metrics).Should(MatchRegexp(`pabal_source_ready\{.*\} 0\n`))
	})
})

var _ = It("The ServiceMonitor's account may read the metrics, and nothing else", func(ctx context.Context) {
	must(config.Apply(ctx, cluster, readFile("config/monitoring/reader.yaml")))
	account, token := &corev1.ServiceAccount{}, &authenticationv1.TokenRequest{}
	Expect(cluster.Get(ctx, client.ObjectKey{Namespace: harness.OperatorNamespace, Name: "pabal-metrics"}, account)).To(Succeed())
	Expect(cluster.SubResource("token").Create(ctx, account, token)).To(Succeed())
	operator := cluster.StartOperator("--metrics-secure")

	scraper := must(rest.HTTPClientFor(&rest.Config{BearerToken: token.Status.Token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}))
	Eventually(scraper.Get).WithArguments(strings.Replace(operator.MetricsURL, "http", "https", 1)).Should(HaveHTTPBody(ContainSubstring("pabal_leader")))
	Eventually(scraper.Get).WithArguments(strings.TrimSuffix(cluster.Config.Host, "/") + "/apis/pabal.dev/v1alpha1/messages").Should(HaveHTTPStatus(http.StatusForbidden))
})

// unexposed lists the metrics that queries name and no series has, and the labels that none of a query's metrics has.
func unexposed(queries []string, exposed string) (missing []string) {
	for _, query := range queries {
		series := `{namespace=""}` // Prometheus adds this label.
		for _, name := range metricName.FindAllString(query, -1) {
			found := regexp.MustCompile(`(?m)^`+name+`[{ ].*`).FindAllString(exposed, -1)
			if series += strings.Join(found, ""); found == nil && (runtime.GOOS == "linux" || !strings.HasPrefix(name, "process_")) {
				missing = append(missing, name)
			}
		}
		for _, match := range labelNames.FindAllStringSubmatch(query, -1) {
			for label := range strings.SplitSeq(match[1]+match[2], ", ") {
				if !strings.Contains(series, "{"+label+"=") && !strings.Contains(series, ","+label+"=") {
					missing = append(missing, label+" in "+query)
				}
			}
		}
	}
	return missing
}
