package gate_test

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/erasure"
	"github.com/pabal-dev/pabal/internal/sender"
)

const (
	email  = "channel: email, to: kim@example.com, "
	text   = `channel: sms, to: "010-1234-5678", `
	ad     = "purpose: marketing, "
	ofNews = "subscriber: kim, notificationType: news, "
	kim    = `id: kim, email: kim@example.com, phone: "+821012345678", `
)

var _ = Describe("the gate", func() {
	It("holds marketing through Korea's night, for whoever has the number", func() {
		put(kim + "consent: {sms: {marketing: true}}")
		clock.SetTime(inKorea(20, 49))
		Expect(verdictOn(text + ad)).To(BeZero())
		clock.SetTime(inKorea(20, 55))
		Expect(verdictOn(text + ad + "priority: critical")).To(SatisfyAll(
			be(sender.Defer, v1alpha1.ReasonQuietHours, "Korea"), HaveField("Until", inKorea(24+8, 0))))
		Expect(verdictOn(text)).To(BeZero())

		put(`id: lee, phone: "+821012345678", consent: {sms: {marketing: true, night: true}}`)
		put(`id: park, phone: "+821012345678"`)
		Expect(verdictOn(text + ad)).To(BeZero())
		Expect(verdictOn(text + ad + "subscriber: kim").Action).To(Equal(sender.Defer))
		Expect(verdictOn(text + ad + "subscriber: park")).To(be(sender.PassOver, v1alpha1.ReasonNoConsent, "has not consented"))
	})

	It("holds and marks a push by its device's owner", func() {
		put("id: kim, timezone: Asia/Seoul, devices: [{token: t1, platform: fcm}], consent: {push: {marketing: true}}")
		put("id: ann, timezone: Europe/Paris, devices: [{token: t2, platform: fcm}], consent: {push: {marketing: true}}")
		Expect(admitFrom(time.Now(), ad+"channel: push, to: t1").Marking).NotTo(BeNil())
		clock.SetTime(inKorea(23, 0))
		Expect(verdictOn(ad + "channel: push, to: t1").Until).To(Equal(inKorea(24+8, 0)))
		Expect(admitFrom(time.Now(), ad+"channel: push, to: t2")).To(SatisfyAll(HaveField("Verdict", BeZero()), HaveField("Marking", BeNil())))
	})

	It("takes the purpose from the type", func() {
		put(kim + "preferences: {news: {email: false}}")
		subject.Types.Put(namespace, "news", &v1alpha1.NotificationTypeSpec{Purpose: v1alpha1.PurposeMandatory})
		Expect(verdictOn(email + ofNews)).To(BeZero())
		subject.Types.Put(namespace, "news", &v1alpha1.NotificationTypeSpec{Purpose: v1alpha1.PurposeMarketing})
		Expect(verdictOn(text + ofNews).Reason).To(Equal(v1alpha1.ReasonNoConsent))
	})

	It("cancels what is older than its subscriber's deletion, and nothing newer", func(ctx context.Context) {
		before := time.Now()
		Expect((&erasure.Deleter{DB: db}).Delete(ctx, namespace, []string{"kim"})).To(Succeed())
		Expect(admitFrom(before, email+"subscriber: kim").Verdict).To(be(sender.End, v1alpha1.ReasonCancelled, "deleted"))
		Expect(verdictOn(email + "subscriber: kim")).To(BeZero())
	})

	It("cancels what a fan-out stores after the deletion, until the id is in use again", func(ctx context.Context) {
		fannedOut := map[string]string{v1alpha1.FanOutLabel: "true"}
		Expect((&erasure.Deleter{DB: db}).Delete(ctx, namespace, []string{"kim"})).To(Succeed())
		Expect(admitLabelled(time.Now(), fannedOut, email+ofNews).Verdict).To(be(sender.End, v1alpha1.ReasonCancelled, "deleted"))
		put(kim)
		Expect(admitLabelled(time.Now(), fannedOut, email+ofNews).Verdict).To(BeZero())
	})

	It("drops a cc that is suppressed, and refuses any on marketing", func() {
		bounce("gone@example.com")
		const cc = "email: {cc: [gone@example.com, lee@example.com]}"
		Expect(admitFrom(time.Now(), email+cc).Email.CC).To(HaveExactElements("lee@example.com"))
		Expect(verdictOn(email + ad + cc)).To(be(sender.End, v1alpha1.ReasonInvalid, "cc"))
	})

	It("names the flag that is missing", func() {
		put(kim + "consent: {email: {marketing: true}}")
		subject.Links.Base = ""
		Expect(verdictOn(email + ad)).To(be(sender.Wait, v1alpha1.ReasonNotConfigured, "--public-url"))
		subject.DB = nil
		Expect(verdictOn(email + ad)).To(be(sender.Wait, v1alpha1.ReasonDatabaseUnavailable, "--database-url"))
		Expect(verdictOn(email + ofNews)).To(be(sender.Wait, v1alpha1.ReasonDatabaseUnavailable, "--database-url"))
		Expect(verdictOn(email + ofNews + "purpose: mandatory, priority: critical")).To(BeZero())
		Expect(verdictOn(email + "subscriber: kim")).To(BeZero())
	})

	It("gives each of many Messages at once its own answer", func() {
		bounce("u0@example.com", "u3@example.com")
		var running sync.WaitGroup
		for n := range 300 {
			running.Go(func() {
				defer GinkgoRecover()
				verdict := verdictOn(fmt.Sprintf("channel: email, to: u%d@example.com", n%6))
				Expect(verdict.Reason).To(Equal([]v1alpha1.Reason{v1alpha1.ReasonSuppressed, "", ""}[n%3]))
			})
		}
		running.Wait()
	})

	Describe("while a table does not answer", func() {
		BeforeEach(func() { subject.SetPatience(0) })

		lock := func(table string) (release func()) {
			ctx := context.Background()
			conn, err := pgx.Connect(ctx, database.URL)
			Expect(err).NotTo(HaveOccurred())
			release = func() { _ = conn.Close(ctx) }
			DeferCleanup(release)
			Expect(conn.Exec(ctx, "BEGIN; LOCK TABLE "+table)).Error().NotTo(HaveOccurred())
			return release
		}

		It("lets only plain critical messages go, has the rest wait, and recovers", func() {
			put(kim)
			bounce("gone@example.com")
			release := lock("suppressions")
			began := time.Now()
			for range 100 {
				Expect(verdictOn(email + "priority: critical")).To(BeZero())
			}
			Expect(verdictOn(email)).To(be(sender.Wait, v1alpha1.ReasonDatabaseUnavailable, ""))
			Expect(time.Since(began)).To(BeNumerically("<", 30*time.Second), "only the first may wait its second")
			Expect(verdictOn(email + ofNews)).To(be(sender.Wait, v1alpha1.ReasonDatabaseUnavailable, ""))

			release()
			Eventually(verdictOn).WithArguments(email + ofNews).Should(BeZero())
			Eventually(verdictOn).WithArguments("channel: email, to: gone@example.com").Should(HaveField("Reason", v1alpha1.ReasonSuppressed))
		})

		It("goes on suppressing if that is only the subscribers'", func() {
			bounce("gone@example.com")
			lock("subscribers")
			Expect(verdictOn(email + ofNews).Action).To(Equal(sender.Wait))
			Eventually(verdictOn).WithArguments("channel: email, to: gone@example.com").Should(HaveField("Reason", v1alpha1.ReasonSuppressed))
		})
	})
})
