package people_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/pabal-dev/pabal/test/harness"
)

const kim = `{"email": "Kim <Kim@Example.COM>", "phone": "010-1234-5678", "addresses": {"chat": "C123"}, "locale": "ko_kr", "timezone": "Asia/Seoul",
	"attributes": {"name": "김", "points": 12}, "quietHours": {"start": "22:00", "end": "07:00"},
	"preferences": {"comment": {"push": false, "sms": {"provider": "agency"}}, "*": {"email": true}},
	"consent": {"sms": {"marketing": true, "night": true, "at": "2020-01-02T12:00:00+09:00"}}}`

const kimsChoices = `"timezone": "Asia/Seoul", "quietHours": {"start": "22:00", "end": "07:00"},
	"preferences": {"comment": {"push": false, "sms": {"provider": "agency"}}, "*": {"email": true}},
	"consent": {"sms": {"marketing": true, "night": true, "at": "2020-01-02T03:00:00Z"}}`

var _ = Describe("Subscribers", Ordered, ContinueOnFailure, func() {
	BeforeAll(startOperator)

	It("stores one in normal form, and takes back what it gives", func() {
		stored := must("PUT subscribers/u1", kim)
		Expect(fields("u1")).To(MatchJSON(`{"id": "u1", "email": "Kim@example.com", "phone": "+821012345678", "addresses": {"chat": "C123"},
			"locale": "ko-KR", "attributes": {"name": "김", "points": 12}, ` + kimsChoices + `}`))
		Expect(must("PUT subscribers/u1", stored.Body)).To(Equal(stored))

		joinNewTeam()
		Expect(get("subscribers/u1")).To(beMissing())
	})

	It("keeps the person's own choices when a PUT leaves them out, and removes what is null", func() {
		must("PUT subscribers/u1", kim)
		must("PUT subscribers/u1", `{"email": "new@example.com"}`)
		Expect(fields("u1")).To(MatchJSON(`{"id": "u1", "email": "new@example.com", ` + kimsChoices + `}`))

		Expect(call("PUT subscribers/u1", `{"timezone": null}`)).To(blame("body.timezone"))
		must("PUT subscribers/u1", `{"timezone": null, "quietHours": null, "preferences": {"*": null, "comment": {"sms": null, "email": false}}}`)
		Expect(fields("u1")).To(MatchJSON(`{"id": "u1", "preferences": {"comment": {"push": false, "email": false}},
			"consent": {"sms": {"marketing": true, "night": true, "at": "2020-01-02T03:00:00Z"}}}`))
	})

	It("changes only what a PATCH names, and keeps every digit", func() {
		must("PUT subscribers/u1", kim)
		must("PATCH subscribers/u1", `{"phone": null, "attributes": {"points": null, "card": 9007199254740993}}`)
		Expect(person("u1")).To(SatisfyAll(HaveField("Email", "Kim@example.com"), HaveField("Phone", ""), HaveField("Locale", "ko-KR"),
			HaveField("Attributes.Raw", BeEquivalentTo(`{"card":9007199254740993,"name":"김"}`))))
	})

	DescribeTable("refuses a bad field by name, and stores nothing", func(body, location string) {
		Expect(call("PUT subscribers/u1", body)).To(blame("body." + location))
		Expect(get("subscribers/u1")).To(beMissing())
	},
		Entry(nil, `{"email": "kim"}`, "email"),
		Entry(nil, `{"phone": "010-1234"}`, "phone"),
		Entry(nil, `{"phone": 1012345678}`, "phone"),
		Entry(nil, `{"addresses": {"email": "kim@example.com"}}`, "addresses.email"),
		Entry(nil, `{"addresses": {"chat": "a\u0000b"}}`, "addresses.chat"),
		Entry(nil, `{"locale": "Korean"}`, "locale"),
		Entry(nil, `{"timezone": "Local"}`, "timezone"),
		Entry(nil, `{"timezone": "localtime"}`, "timezone"),
		Entry(nil, `{"timezone": "Asia/Busan"}`, "timezone"),
		Entry(nil, `{"quietHours": {"start": "22:00", "end": "07:00"}}`, "timezone"),
		Entry(nil, `{"timezone": "UTC", "quietHours": {"start": "22:00", "end": "24:00"}}`, "quietHours"),
		Entry(nil, `{"attributes": [1]}`, "attributes"),
		Entry("large attributes", `{"attributes": {"a": "`+strings.Repeat("x", 8<<10)+`"}}`, "attributes"),
		Entry(nil, `{"preferences": {"comment": {"fax": true}}}`, "preferences.comment.fax"),
		Entry(nil, `{"preferences": {"comment": {"sms": "yes"}}}`, "preferences.comment.sms"),
		Entry(nil, `{"consent": {"sms": {"marketing": true, "at": "2999-01-01T00:00:00Z"}}}`, "consent.sms.at"),
		Entry(nil, `{"emial": "kim@example.com"}`, "emial"),
		Entry(nil, `{"id": "u2"}`, "id"),
	)

	It("takes any text as an id, but for what no path or column can hold", func() {
		for _, id := range []string{"a/b", "김 철수", "100%", "auth0|5f?x#y", "delete", strings.Repeat("😀", 255)} {
			must("PUT subscribers/"+url.PathEscape(id), `{}`)
			must("PUT topics/"+url.PathEscape(id)+"/subscribers/"+url.PathEscape(id), "")
			Expect(person(url.PathEscape(id)).ID).To(Equal(id))
		}
		for _, id := range []string{"a%00b", "%FF", "%20a", "a%0Ab", strings.Repeat("x", 256)} {
			Expect(call("PUT subscribers/"+id, `{}`)).To(blame("path.id"))
			Expect(get("subscribers/" + id)).To(blame("path.id"))
		}
	})

	It("stores a list, in which a bad item fails alone", func() {
		result := bulk("POST subscribers", `{"id": "c", "email": "Family@example.com"}`, `{"id": "x", "email": "kim"}`, `{"email": "kim@example.com"}`,
			`{"id": "y", "nickname": 1}`, `7`, `{"id": "a", "email": "family@example.com"}`, `{"id": "B"}`, `{"id": "B", "phone": "+821012345678"}`)
		Expect(result.Done).To(Equal(4))
		Expect(result.Failed).To(HaveExactElements(failAt(1, "email: not an email"), failAt(2, "id: it is empty"), failAt(3, "nickname"), failAt(4, "JSON type")))

		Expect(idsAt("subscribers?limit=2")).To(Equal([]string{"B", "a", "c"}))
		Expect(idsAt("subscribers?limit=1&email=FAMILY@example.com")).To(Equal([]string{"a", "c"}))
		Expect(idsAt("subscribers?phone=+821012345678")).To(Equal([]string{"B"}))
		Expect(get("subscribers?phone=010-9999-9999").Body).To(MatchJSON(`{"items": []}`))
		Expect(call("POST subscribers", `{"items": [%s{}]}`, strings.Repeat("{},", 1000))).To(answer(http.StatusRequestEntityTooLarge, "may have 1000"))
	})

	It("loses no change when many create the same subscribers at once", func() {
		var callers sync.WaitGroup
		for n := range 8 {
			callers.Go(func() {
				defer GinkgoRecover()
				var items []string
				for id := range 50 {
					items = append(items, fmt.Sprintf(`{"id": "u%d", "preferences": {"type%d": {"push": false}}, "topics": ["all"]}`, id, n))
				}
				if n%2 == 1 {
					slices.Reverse(items)
				}
				Expect(bulk("PATCH subscribers", items...).Done).To(Equal(50))
			})
		}
		callers.Wait()
		Expect(person("u0").Preferences).To(HaveLen(8))
		Expect(person("u49").Preferences).To(HaveLen(8))
	})

	It("keeps topics", func() {
		bulk("POST subscribers", `{"id": "u1", "topics": ["news"]}`, `{"id": "u2"}`, `{"id": "u3"}`)
		Expect(call("PUT topics/sport/subscribers/nobody", "")).To(beMissing())
		Expect(bulk("POST topics/sport/subscribers", `"u3"`, `"nobody"`, `"u1"`, `"u1"`, `"u2"`).Failed).To(HaveExactElements(failAt(1, "no such subscriber")))
		Expect(all[string]("topics/sport/subscribers?limit=2")).To(Equal([]string{"u1", "u2", "u3"}))
		Expect(all[string]("subscribers/u1/topics?limit=1")).To(Equal([]string{"news", "sport"}))

		must("DELETE topics/sport/subscribers/u1", "")
		Expect(bulk("POST topics/sport/subscribers/delete", `"u2"`, `"u1"`).Done).To(Equal(2))
		Expect(all[string]("topics/sport/subscribers?limit=2")).To(Equal([]string{"u3"}))
		Expect(all[string]("topics/news/subscribers?limit=2")).To(Equal([]string{"u1"}))
	})

	It("asks for the right over each resource", func() {
		must("PUT subscribers/u1", kim)
		token = team.Token("pabal-support")
		Expect(person("u1").Email).NotTo(BeEmpty())
		for _, request := range []string{
			"PUT subscribers/u1", "PATCH subscribers/u1", "DELETE subscribers/u1", "POST subscribers", "PATCH subscribers", "POST subscribers/delete",
			"PUT subscribers/u1/devices/t", "DELETE subscribers/u1/devices/t", "POST devices", "POST devices/delete",
			"PUT topics/t/subscribers/u1", "DELETE topics/t/subscribers/u1", "POST topics/t/subscribers", "POST topics/t/subscribers/delete",
			"PUT suppressions/push/t", "DELETE suppressions/push/t", "POST suppressions", "POST suppressions/delete",
		} {
			Expect(call(request, `{}`)).To(HaveField("Status", http.StatusForbidden), request)
		}
		token = team.TokenWith(rbacv1.PolicyRule{APIGroups: []string{"pabal.dev"}, Resources: []string{"subscribers"}, Verbs: []string{"update"}})
		Expect(call("PUT subscribers/u1", `{"topics": ["news"]}`)).To(answer(http.StatusForbidden, "update topics"))
	})

	It("describes its bodies", func() {
		description, err := harness.Fetch(operator.APIURL + "/openapi.json")
		Expect(err).NotTo(HaveOccurred())
		schemas := decode[struct {
			Components struct {
				Schemas map[string]struct{ Properties map[string]map[string]any }
			}
		}](reply{http.StatusOK, description}).Components.Schemas
		Expect(schemas["SubscriberChange"].Properties["email"]).To(HaveKeyWithValue("type", ContainElement("string")))
		Expect(schemas["Person"].Properties["attributes"]).To(HaveKeyWithValue("type", "object"))
		Expect(schemas["Consent"].Properties["at"]).To(HaveKeyWithValue("format", "date-time"))
	})
})

var _ = It("says that subscribers need a database", func() {
	operator = cluster.StartOperator()
	for _, request := range []string{"PUT subscribers/u1", "GET subscribers", "DELETE subscribers/u1", "PUT suppressions/push/t"} {
		Expect(call(request, `{}`)).To(answer(http.StatusNotImplemented, "--database-url"), request)
	}
})
