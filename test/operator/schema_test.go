package operator_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/test/harness"
)

// No operator runs here: all of this holds while it is down.
var _ = Describe("the schema", func() {
	It("is served by a control plane that knows its version", func() {
		version, err := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config).ServerVersion()
		Expect(err).NotTo(HaveOccurred())
		Expect(version.GitVersion).To(MatchRegexp(`^v1\.\d+\.\d+`))
	})

	It("makes a new Message PENDING and not yet observed, and selects by phase", func(ctx context.Context) {
		team.Add("Message", "new", email)
		Expect(team.MessageStatus("new")()).To(SatisfyAll(beIn(pending, ""), HaveField("ObservedGeneration", BeEquivalentTo(-1))))
		for phase, count := range map[string]int{"PENDING": 1, "SENT": 0} {
			var list v1alpha1.MessageList
			Expect(team.List(ctx, &list, client.InNamespace(team.Namespace), client.MatchingFields{"status.phase": phase})).To(Succeed())
			Expect(list.Items).To(HaveLen(count))
		}
	})

	DescribeTable("refuses a bad spec, as a Message and as a batch's entry alike",
		func(spec, advice string) {
			Expect(team.TryAdd("Message", "bad", spec)).To(MatchError(ContainSubstring(advice)))
			line, err := yaml.YAMLToJSON([]byte("{" + spec + "}"))
			Expect(err).NotTo(HaveOccurred())
			Expect(content.ResolveLine(&v1alpha1.DeliverySpec{}, line).Err).To(HaveOccurred())
		},
		Entry("no channel", "to: a@example.com, content: {body: x}", "set channel to"),
		Entry("an unknown channel", "channel: fax, to: a, content: {body: x}", `supported values: "email"`),
		Entry("no address", "channel: sms, content: {body: x}", "spec.to: Required"),
		Entry("a phone number without quotes", "channel: sms, to: +821012345678, content: {body: x}", "must be of type string"),
		Entry("no text", "channel: email, to: a@example.com", "set content to the text to send, or template"),
		Entry("two texts", email+", template: welcome", "not both"),
		Entry("a misspelt field", email+", priorty: high", "priorty"),
		Entry("an expiry before its start", email+`, sendAt: "2030-01-02T00:00:00Z", expiresAt: "2030-01-01T00:00:00Z"`, "later than sendAt"),
		Entry("a time without a zone", email+`, sendAt: "2030-01-02T09:00:00"`, "spec.sendAt"),
		Entry("a time that Go cannot read", email+`, sendAt: "2030-01-02t09:00:00z"`, "spec.sendAt"),
		Entry("a duration in days", email+", ttlAfterFinished: 7d", "spec.ttlAfterFinished"),
		Entry("a duration that overflows", email+", retry: {backoff: 9999999999h}", "spec.retry.backoff"),
		Entry("too many attempts", email+", retry: {maxAttempts: 21}", "less than or equal to 20"),
		Entry("too many fallbacks", email+", fallback: [{channel: sms}, {channel: sms}, {channel: sms}, {channel: sms}]", "at most 3"),
		Entry("a long subject", "channel: email, to: a@example.com, content: {subject: "+strings.Repeat("가", 999)+"}", "spec.content.subject"),
		Entry("variables that are no object", "channel: email, to: a@example.com, template: t, variables: [1]", "spec.variables"),
	)

	DescribeTable("freezes the spec",
		func(change string) {
			team.Add("Message", "frozen", email+", variables: {order: {id: 1}}, priority: high")
			team.Add("MessageBatch", "frozen", bulk+"variables: {order: {id: 1}}, priority: high, "+harness.Entries(0, 2))
			for _, kind := range []string{"Message", "MessageBatch"} {
				Expect(team.TryEdit(kind, "frozen", "spec: {"+change+"}")).To(MatchError(ContainSubstring("frozen")), kind)
			}
		},
		func(change string) string { return change },
		Entry(nil, "channel: sms"), Entry(nil, "content: {body: Other}"), Entry(nil, "content: {html: added}"),
		Entry(nil, "content: null"), Entry(nil, "content: {data: {a: 1}}"), Entry(nil, "variables: {order: {id: 2}}"),
		Entry(nil, "priority: null"), Entry(nil, "provider: other"), Entry(nil, "sensitive: true"),
		Entry(nil, `sendAt: "2030-01-01T00:00:00Z"`), Entry(nil, "fallback: [{channel: sms}]"),
		Entry(nil, "email: {cc: [lee@example.com]}"), Entry(nil, "idempotencyKey: k"), Entry(nil, "retry: {maxAttempts: 2}"),
	)

	It("freezes addresses and entries, and a sensitive text until it has ended", func() {
		team.Add("Message", "m", email+", sensitive: true")
		team.Add("MessageBatch", "b", bulk+harness.Entries(0, 2))
		Expect(team.TryEdit("Message", "m", "spec: {to: lee@example.com}")).To(MatchError(ContainSubstring("frozen")))
		Expect(team.TryEdit("Message", "m", "spec: {content: {body: Other}}")).To(MatchError(ContainSubstring("frozen")))
		Expect(team.TryEdit("MessageBatch", "b", "spec: {"+harness.Entries(1, 2)+"}")).To(MatchError(ContainSubstring("frozen")))
	})

	It("lets a typed client cancel, though it spells times, durations and empty fields its own way", func(ctx context.Context) {
		team.Add("Message", "m", `channel: sms, to: "+821012345678", content: {subject: "", body: x, data: {}}, variables: {}, locale: "",
			sensitive: false, cancel: false, sendAt: "2030-03-01T09:00:00.5+09:00", retry: {backoff: 90s}, fallback: [{channel: email, after: 2m}]`)
		message, err := harness.Read[v1alpha1.Message](team, "m")()
		Expect(err).NotTo(HaveOccurred())
		message.Spec.Cancel, message.Spec.TTLAfterFinished = true, v1alpha1.NewDuration(0)
		Expect(team.Update(ctx, message)).To(Succeed())
		Expect(team.TryEdit("Message", "m", "spec: {cancel: false}")).To(MatchError(ContainSubstring("cannot be undone")))
	})

	It("bounds a batch", func() {
		Expect(team.TryAdd("MessageBatch", "none", bulk+"priority: low")).To(MatchError(ContainSubstring("set entries")))
		Expect(team.TryAdd("MessageBatch", "over", bulk+harness.Entries(0, 1001))).To(MatchError(ContainSubstring("at most 1,000")))
		team.Add("MessageBatch", "full", bulk+harness.Entries(0, 1000))
	})

	It("takes all of base64, and nothing that would not decode", func() {
		attached := func(data string) string {
			return email + `, email: {attachments: [{filename: a, data: "` + data + `"}]}`
		}
		team.Add("Message", "m", attached("+/+/AA=="))
		team.Add("MessageBatch", "b", bulk+`entriesGzip: "+/+/AA=="`)
		for _, kind := range [][2]string{{"Message", "m"}, {"MessageBatch", "b"}} {
			team.Edit(kind[0], kind[1], "spec: {cancel: true}")
		}
		for _, bad := range []string{"AAA", "AA=A", "A-_A", "A==="} {
			Expect(team.TryAdd("Message", "bad", attached(bad))).To(MatchError(ContainSubstring("attachments[0].data")), bad)
			Expect(team.TryAdd("MessageBatch", "bad", bulk+`entriesGzip: "`+bad+`"`)).To(MatchError(ContainSubstring("entriesGzip")), bad)
		}
	})

	DescribeTable("refuses a bad provider",
		func(spec, advice string) {
			Expect(team.TryAdd("ChannelProvider", "bad", "channels: [sms], "+spec)).To(MatchError(ContainSubstring(advice)))
		},
		Entry("no vendor", "order: 1", "exactly one vendor block"),
		Entry("two vendors", `sandbox: {}, webhook: {url: "https://example.com"}`, "exactly one vendor block"),
		Entry("half a URL", "webhook: {url: example.com/send}", "starts with https://"),
		Entry("an endless timeout", "sandbox: {}, timeout: 1h", "between 100ms and 5m"),
	)

	It("takes every sample as it is", func(ctx context.Context) {
		applied := 0
		Expect(filepath.WalkDir(filepath.Join(harness.Root(), "config", "samples"), func(path string, _ fs.DirEntry, err error) error {
			if filepath.Base(path) == "overlays" {
				return fs.SkipDir // The specs of installing give those to Kustomize.
			}
			if err != nil || filepath.Ext(path) != ".yaml" {
				return err
			}
			text, err := os.ReadFile(path)
			for manifest := range strings.SplitSeq(string(text), "\n---\n") {
				Expect(team.Create(ctx, team.Object(manifest), client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))).To(Succeed(), path)
				applied++
			}
			return err
		})).To(Succeed())
		Expect(applied).To(BeNumerically(">", 40))
	})
})
