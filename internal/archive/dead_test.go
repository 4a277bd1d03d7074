package archive_test

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/test/harness"
)

// suppressed gives the reason for which an address is suppressed, if it is.
func suppressed(channel v1alpha1.Channel, to string) func() (suppression.Reason, error) {
	address := suppression.Address{Channel: channel, To: to}
	return func() (reason suppression.Reason, err error) {
		err = leader.transact(func(ctx context.Context, tx pgx.Tx) error {
			found, err := suppression.Find(ctx, tx, harness.NamespaceUID(team), []suppression.Address{address})
			reason = found[address].Reason
			return err
		})
		return reason, err
	}
}

func attemptedOn(channel v1alpha1.Channel, outcome v1alpha1.Outcome) delivery.Record {
	record := attempted(outcome, "")
	record.Attempts[0].Channel = channel
	return record
}

// fellBack is a record whose first step had an outcome, and whose second is under way.
func fellBack(outcome v1alpha1.Outcome) delivery.Record {
	record := attempted("", "")
	record.Attempts[0].Outcome = outcome
	record.Attempts = append(record.Attempts, delivery.Attempt{Claim: 2, Step: 1, Time: now(), Channel: v1alpha1.ChannelSMS, Provider: delivery.ProviderID{Name: "agency"}})
	record.Claims, record.Step = 2, 1
	return record
}

var _ = Describe("A dead address", func() {
	const withFallback = `{"to": "first@example.com", "fallback": [{"channel": "sms", "to": "+821012345678"}]}`

	It("is suppressed once, so that lifting holds", func() {
		bounced := attempted(v1alpha1.OutcomeBadAddress, "")
		batch := newBatch("news", []delivery.Record{bounced, attempted(v1alpha1.OutcomeRejected, ""), attemptedOn(v1alpha1.ChannelSMS, v1alpha1.OutcomeBadAddress)},
			`{"to": " Dead@Example.com"}`, `{"to": "alive@example.com"}`, `{"to": "+821012345678", "channel": "sms"}`)
		leader.archives(batch)
		Expect(suppressed(v1alpha1.ChannelEmail, "dead@example.com")()).To(Equal(suppression.Bounced))
		Expect(column[int](`SELECT count(*) FROM suppressions`)()).To(ConsistOf(1))

		execute(`DELETE FROM suppressions`)
		leader.archives(advanced(batch, attempted(v1alpha1.OutcomeBounced, ""), accepted(), accepted()))
		Expect(leader.byID("news:0")()).To(ConsistOf(beIn(v1alpha1.PhaseFailed, v1alpha1.ReasonBounced)))
		Expect(column[int](`SELECT count(*) FROM suppressions`)()).To(ConsistOf(0))
	})

	It("is suppressed while its batch is being sent, though the delivery fell back", func() {
		leader.store.Observe(newBatch("news", []delivery.Record{fellBack(v1alpha1.OutcomeBadAddress), delivery.New()}, withFallback))
		// A batch that is being sent is otherwise archived after a minute.
		Eventually(suppressed(v1alpha1.ChannelEmail, "first@example.com")).Should(Equal(suppression.Bounced))
		Expect(column[int](`SELECT count(*) FROM suppressions`)()).To(ConsistOf(1))
	})

	It("is suppressed by a late report, also on an earlier step", func(ctx context.Context) {
		batch := newBatch("news", []delivery.Record{fellBack(v1alpha1.OutcomeUndelivered), accepted()}, withFallback)
		leader.store.Observe(batch)
		leader.forget(batch)
		for index, address := range []string{"first@example.com", "user1@example.com"} {
			Expect(suppressed(v1alpha1.ChannelEmail, address)()).To(BeEmpty())
			Eventually(leader.TakeReports).WithArguments(ctx, agency, report(batch, index, v1alpha1.OutcomeBounced, "")).Should(Succeed())
			Expect(suppressed(v1alpha1.ChannelEmail, address)()).To(Equal(suppression.Bounced))
		}
	})

	It("takes its device along, unless that was registered again after the attempt", func() {
		gone := attemptedOn(v1alpha1.ChannelPush, v1alpha1.OutcomeBadAddress)
		for token, registered := range map[string]time.Time{"stale": now().Add(-time.Hour), "revived": now().Add(time.Second)} {
			Expect(column[string](`INSERT INTO devices (namespace, digest, registered, subscriber, token, platform, app, device_type, os_version, app_version)
				VALUES ($1, $2, $3, 'u1', $4, 'fcm', '', '', '', '')`,
				harness.NamespaceUID(team), suppression.Address{Channel: v1alpha1.ChannelPush, To: token}.Digest(), registered, token)()).Error().NotTo(HaveOccurred())
		}
		leader.archives(newBatch("news", []delivery.Record{gone, gone, gone},
			`{"channel": "push", "to": "stale"}`, `{"channel": "push", "to": "revived"}`, `{"channel": "push", "to": "unowned"}`))
		Expect(column[string](`SELECT token FROM devices`)()).To(ConsistOf("revived"))
		for token, reason := range map[string]suppression.Reason{"stale": suppression.DeadToken, "unowned": suppression.DeadToken, "revived": ""} {
			Expect(suppressed(v1alpha1.ChannelPush, token)()).To(Equal(reason), token)
		}
	})

	It("is not one whose bounce blames the sender, a policy or a full mailbox", func() {
		bounces := []struct {
			code, detail string
			reason       suppression.Reason
		}{
			{"bounce 5.1.1", "550 5.1.1 User unknown", suppression.Bounced},
			{"Permanent General", "smtp; 550 No such user at mx 10.5.7.1 or 5.7.1.20", suppression.Bounced},
			{"", "550 5.5.0 No such user here", suppression.Bounced},
			{"", "550 5.1.1 Your server is blacklisted", ""},
			{"bounce 5.7.26", "", ""},
			{"Permanent General", "smtp; 550-5.7.515 Access denied", ""},
			{"", "553 5.1.8 Sender address rejected", ""},
			{"", "552 #5.2.2: Mailbox full", ""},
		}
		var records []delivery.Record
		for _, bounce := range bounces {
			record := attempted(v1alpha1.OutcomeBounced, "")
			record.Attempts[0].Code, record.Detail = bounce.code, bounce.detail
			records = append(records, record)
		}
		batch := newBatch("news", records)
		leader.archives(batch)
		for i, bounce := range bounces {
			Expect(suppressed(v1alpha1.ChannelEmail, open(batch).Entries[i].To)()).To(Equal(bounce.reason), bounce.code+" "+bounce.detail)
		}
	})
})
