package people_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

func start(stdin string, args ...string) *gexec.Session {
	GinkgoHelper()
	command := cluster.Command(append([]string{"-n", team.Namespace, "--api-url", operator.APIURL, "subscribers"}, args...)...)
	command.Stdin = strings.NewReader(stdin)
	session, err := gexec.Start(command, nil, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill() })
	return session
}

// ending waits for an exit code, and returns all that the command wrote.
func ending(session *gexec.Session, code int) string {
	GinkgoHelper()
	Eventually(session).Should(gexec.Exit())
	written := string(session.Out.Contents()) + string(session.Err.Contents())
	Expect(session.ExitCode()).To(Equal(code), written)
	return written
}

func importing(file string, flags ...string) *gexec.Session {
	GinkgoHelper()
	return start(file, append([]string{"import", "-"}, flags...)...)
}

var _ = Describe("pabal subscribers", Ordered, ContinueOnFailure, func() {
	BeforeAll(startOperator)

	It("imports the sample, and writes nothing when it is run again", func() {
		sample, err := os.ReadFile(filepath.Join(harness.Root(), "config/samples/subscribers.csv"))
		Expect(err).NotTo(HaveOccurred())
		Expect(ending(importing(string(sample), "--topic", "all"), 0)).To(HavePrefix("3 stored, 0 failed.\n"))
		Expect(fields("u1")).To(MatchJSON(`{"id": "u1", "email": "kim@example.com", "phone": "+821012345678", "locale": "ko", "timezone": "Asia/Seoul",
			"quietHours": {"start": "22:00", "end": "07:00"}, "consent": {"email": {"marketing": true, "at": "2025-03-14T00:00:00Z"}},
			"preferences": {"comment": {"push": false}}, "attributes": {"name": "김민준"}}`))
		Expect(all[string]("subscribers/u2/topics?limit=9")).To(Equal([]string{"all", "newsletter", "offers"}))

		versions := harness.Column[string](database, `SELECT xmin::text FROM subscribers ORDER BY namespace, id`)
		before, err := versions()
		Expect(err).NotTo(HaveOccurred())
		ending(importing(string(sample), "--topic", "all"), 0)
		Expect(versions()).To(Equal(before))
	})

	It("reads a spreadsheet's file, and leaves alone what it does not say", func() {
		must("PUT subscribers/007", kim)
		ending(importing("\ufeffMembers\r\n\r\nUser ID;휴대폰;E-mail;Quiet Start;Quiet End;SMS Consent;SMS Consent At;Preferences.*.Push;Home Town\r\n"+
			"=\"007\";'01098765432;;11:30:00 PM;6:00;Y;2021/3/1 9:05;provider:fast;Busan\r\n", "--timezone", "Asia/Seoul"), 0)
		Expect(fields("007")).To(MatchJSON(`{"id": "007", "email": "Kim@example.com", "phone": "+821098765432", "addresses": {"chat": "C123"},
			"locale": "ko-KR", "timezone": "Asia/Seoul", "quietHours": {"start": "23:30", "end": "06:00"},
			"attributes": {"name": "김", "points": 12, "home_town": "Busan"},
			"preferences": {"comment": {"push": false, "sms": {"provider": "agency"}}, "*": {"email": true, "push": {"provider": "fast"}}},
			"consent": {"sms": {"marketing": true, "night": true, "at": "2021-03-01T00:05:00Z"}}}`))
	})

	It("names each bad row, and stores the rest", func() {
		Expect(ending(importing("id,email,consent.email,consent.email.at\nu1,kim@example.com\nu2,kim\n,lee@example.com\nu4,,maybe\n\n"+
			"1.2E+15\nu6,,yes,03/04/2021\nu7,,yes,2021-03-04\nu8,a,b,c,d\nu9,,,\n"), 1)).To(MatchRegexp(
			`^row 3: email: not an email.*\nrow 4: id: it is empty\nrow 5: .*yes or no\nrow 7: .*scientific.*\nrow 8: .*write a time.*\n` +
				`row 9: .*--timezone.*\nrow 10: .*more cells.*\n2 stored, 7 failed.\n`))
		Expect(idsAt("subscribers?limit=9")).To(Equal([]string{"u1", "u9"}))
	})

	DescribeTable("refuses a header that is unclear", func(header, complaint string) {
		Expect(ending(importing(header+"\nu1,a,b\n"), 1)).To(ContainSubstring(complaint))
		Expect(idsAt("subscribers?limit=9")).To(BeEmpty())
	},
		Entry(nil, "name,email,phone", "--id-column"),
		Entry(nil, "id,phone,mobile", "would set phone"),
		Entry(nil, "id,consent.emial,name", "consent.sms.at"),
	)

	It("imports JSON Lines", func() {
		ending(importing(`{"id": 9007199254740993, "Email": "kim@example.com", "level": 3, "attributes": {"a": [1]}, "topics": ["x"], "phone": null}
			{"id": "u2", "devices": [{"platform": "fcm", "token": "t"}], "consent": {"push": {"marketing": true}}}`), 0)
		Expect(fields("9007199254740993")).To(MatchJSON(`{"id": "9007199254740993", "email": "kim@example.com", "attributes": {"a": [1], "level": 3}}`))
		Expect(person("u2")).To(SatisfyAll(HaveField("Devices", HaveLen(1)), HaveField("Consent", HaveKey(v1alpha1.ChannelPush))))
	})

	It("never undoes an unsubscribe", func() {
		const nightly = "id,email,consent.email\nu1,kim@example.com,yes\n"
		ending(importing(nightly), 0)
		must("PATCH subscribers/u1", `{"consent": {"email": {"marketing": false, "at": %q}}}`, ago(0))
		Expect(ending(importing(nightly), 0)).To(ContainSubstring("no later date: 1."))
		Expect(person("u1").Consent[v1alpha1.ChannelEmail].Marketing).To(BeFalse())
	})

	It("waits out the database, and lets an id's last row win", func() {
		var file strings.Builder
		file.WriteString("id,row\n")
		for row := range 7000 {
			fmt.Fprintf(&file, "u%d,%d\n", row%2500, row)
		}
		end := server.Outage()
		session := importing(file.String(), "--topic", "all")
		Eventually(session.Err).Should(gbytes.Say("Waiting"))
		end()
		Expect(ending(session, 0)).To(HavePrefix("7000 stored"))
		Expect(all[string]("topics/all/subscribers?limit=1000")).To(HaveLen(2500))
		Expect(person("u1999").Attributes.Raw).To(MatchJSON(`{"row": "6999"}`))
	})

	It("shows and deletes", func() {
		must("PUT subscribers/a%2Fb", kim)
		Expect(ending(start("", "get", "a/b"), 0)).To(ContainSubstring("email: Kim@example.com\n"))
		Expect(ending(start("", "get", "a/b", "-o", "json"), 0)).To(MatchJSON(get("subscribers/a%2Fb").Body))
		ending(start("", "delete", "a/b"), 0)
		Expect(ending(start("", "get", "a/b"), 1)).To(ContainSubstring("no such subscriber"))
		Expect(ending(start("", "get", ""), 1)).To(ContainSubstring("it is empty"))
	})
})
