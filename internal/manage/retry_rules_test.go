package manage

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/delivery"
)

var _ = Describe("A retry", func() {
	now := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	everything := RetryRules{Include: OnlyIfAsked(), ExpiresAt: v1alpha1.NewTime(now.Add(time.Hour))}
	const always, ifAsked, never = "always", "if asked", "never"

	DescribeTable("sends a failure again",
		func(reason v1alpha1.Reason, line string, outcome v1alpha1.Outcome, when string) {
			defaults := &v1alpha1.DeliverySpec{Channel: v1alpha1.ChannelSMS, Template: "t", Sensitive: strings.Contains(line, "sensitive")}
			entry := content.ResolveLine(defaults, []byte(line))
			record := &delivery.Record{Phase: v1alpha1.PhaseFailed, Reason: reason, Attempts: []delivery.Attempt{{Outcome: outcome}}}
			sends := func(rules RetryRules) bool { return rules.objection(&entry, record, now) == "" }
			Expect(sends(RetryRules{})).To(Equal(when == always))
			Expect(sends(everything)).To(Equal(when != never))
		},
		EntryDescription("%s %s after %s: %s"),
		Entry(nil, v1alpha1.ReasonAttemptsExhausted, `{"to": "+821012345678"}`, v1alpha1.OutcomeVendorError, always),
		Entry(nil, v1alpha1.ReasonExpired, `{"to": "+821012345678"}`, v1alpha1.OutcomeNotReached, always),
		Entry(nil, v1alpha1.ReasonInvalid, `{"to": "01012345678"}`, v1alpha1.OutcomeNotReached, always),
		Entry(nil, v1alpha1.ReasonExpired, `{"to": "+821012345678", "expiresAt": "2027-02-01T00:00:00Z"}`, v1alpha1.OutcomeNotReached, ifAsked),
		Entry(nil, v1alpha1.ReasonOutcomeUnknown, `{"to": "+821012345678"}`, v1alpha1.OutcomeUnknown, ifAsked),
		Entry(nil, v1alpha1.ReasonNoReport, `{"to": "+821012345678"}`, v1alpha1.OutcomeAwaitingReport, ifAsked),
		Entry(nil, v1alpha1.ReasonRejected, `{"to": "+821012345678"}`, v1alpha1.OutcomeUnknown, ifAsked),
		Entry(nil, v1alpha1.ReasonCancelled, `{"to": "+821012345678"}`, v1alpha1.OutcomeNotReached, ifAsked),
		Entry(nil, v1alpha1.ReasonBounced, `{"to": "+821012345678"}`, v1alpha1.OutcomeBounced, ifAsked),
		Entry(nil, v1alpha1.ReasonDuplicate, `{"to": "+821012345678"}`, v1alpha1.OutcomeNotReached, never),
		Entry(nil, v1alpha1.ReasonInvalid, `{"to": "nobody"}`, v1alpha1.OutcomeNotReached, never),
		Entry(nil, v1alpha1.ReasonRejected, `{"to": "+821012345678", "sensitive": true}`, v1alpha1.OutcomeRejected, never),
	)

	It("has a valid name of its own, however long the source's is", func() {
		long := strings.Repeat("a.", 126)
		first, second := retryName(&metav1.ObjectMeta{Name: long + "a"}, []int{0}), retryName(&metav1.ObjectMeta{Name: long + "b"}, []int{0})
		Expect(first).NotTo(Equal(second))
		Expect(validation.IsDNS1123Subdomain(first)).To(BeEmpty())
		Expect(len(retryKey(&metav1.ObjectMeta{Name: long + "a"}, 999))).To(BeNumerically("<=", longestKey))
		Expect(validation.IsValidLabelValue(retriesOf(retriesOf(strings.Repeat("a", 63))))).To(BeEmpty())
	})
})
