package rest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/store"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("Sending", Ordered, ContinueOnFailure, func() {
	var operator, follower *harness.Operator
	var tenant *harness.Tenant
	var receiver *harness.Receiver
	var api caller
	cancelled := harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonCancelled)

	BeforeAll(func() { operator, follower = startPair() })
	BeforeEach(func() { tenant, receiver, api = newTeam(operator) })

	It("stores a lone request as a Message before it answers", func() {
		id := api.send(email("kim@example.com", `"category": "order"`))

		Expect(harness.Read[v1alpha1.Message](tenant, id)()).To(HaveField("Spec.To", "kim@example.com"))
		Eventually(api.lookup).WithArguments(id).Should(SatisfyAll(
			harness.BeAccepted(), HaveField("Category", "order"), HaveField("ProviderMessageID", "vendor-1"), HaveField("Attempts", HaveLen(1))))
		Expect(api.cancel(id)).To(beProblem(http.StatusConflict, "it has ended as SENT"))
	})

	It("sends each of many requests once, and finds it at once on another replica", func() {
		// A replica that has not reviewed the caller's access yet asks for each request, and turns away those that wait too long.
		first := api.send(email(user(0)))
		Expect(api.at(follower).lookup(first).To).To(Equal(user(0)))
		ids := together(200, func(n int) string {
			id := api.send(email(user(n)))
			Expect(api.at(follower).lookup(id).To).To(Equal(user(n)))
			return id
		})

		Eventually(receiver.IDs).Should(ConsistOf(append(ids, first)))
		Expect(ids).To(ContainElement(ContainSubstring(":")))
	})

	It("keeps every digit, alone and in a group", func() {
		const data = `{"id":9007199254740993,"long":"123456789012345678901234567890","price":0.1}`
		spec := `{"channel": "sms", "to": "+821012345678", "content": {"body": "Hi", "data": ` + strings.Replace(data, `"123456789012345678901234567890"`, "123456789012345678901234567890", 1) + `}}`
		api.send(spec)
		together(20, func(int) string { return api.send(spec) })

		Eventually(receiver.Arrivals).Should(HaveLen(21))
		Expect(receiver.Arrivals()).To(HaveEach(HaveField("Content.Data.Raw", BeEquivalentTo(data))))
	})

	It("cancels a Message, entries of a group at once, and nothing beside them", func() {
		lone, entries := api.send(email(user(0), nextYears)), api.grouped(nextYears)
		spared, doomed := entries[0], append(entries[1:], lone)

		Expect(together(len(doomed), func(n int) string { return api.at(follower).cancel(doomed[n]).id() })).To(Equal(doomed))
		for _, id := range doomed {
			Eventually(api.lookup).WithArguments(id).Should(cancelled)
			Expect(api.cancel(id).id()).To(Equal(id))
		}
		Expect(api.lookup(spared).Phase).To(Equal(v1alpha1.PhasePending))
	})

	It("takes a report on an entry of a group", func() {
		tenant.AddProvider("reporting", receiver.ReportingProvider())
		id := api.grouped(`"provider": "reporting"`)[0]
		var arrival harness.Arrival
		Eventually(receiver.Arrivals).Should(ContainElement(HaveField("ID", id), &arrival))

		Expect(harness.Post(arrival.ReportURL, `{"status": "delivered"}`)).To(Equal(http.StatusOK))
		Eventually(api.lookup).WithArguments(id).Should(harness.BeIn(v1alpha1.PhaseSent, v1alpha1.ReasonDelivered))
	})

	It("sends a batch, in which a bad entry fails alone", func() {
		name := api.sendBatch(strings.Replace(batch(0, 1000), `\"to\": \"user7@`, `\"too\": \"user7@`, 1))

		Expect(api.at(follower).batchStatus(name).Total).To(BeEquivalentTo(1000))
		Eventually(api.batchStatus).WithArguments(name).Should(HaveField("Counts", v1alpha1.Counts{Sent: 999, Failed: 1}))
		Expect(api.lookup(name + ":7")).To(harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonInvalid))
	})

	It("cancels a batch by either path", func() {
		for _, path := range []string{"messages", "batches"} {
			name := api.sendBatch(batch(0, 3, nextYears))
			Expect(api.cancel(name + ":3")).To(beProblem(http.StatusNotFound, "nothing has this id"))
			Expect(api.post(path+"/"+name+"/cancel", "").id()).To(Equal(name))
			Eventually(api.batchStatus).WithArguments(name).Should(cancelled)
		}
	})

	It("names the field that is wrong, and stores nothing", func() {
		for location, spec := range map[string]string{
			"body.to":                        `{"channel": "sms", "content": {"body": "Hi"}}`,
			"body.content.body":              `{"channel": "sms", "to": "1", "content": {"body": 5}}`,
			"body.content.text":              `{"channel": "sms", "to": "1", "content": {"text": "Hi"}}`,
			"body.priority":                  email(user(0), `"priority": "urgent"`),
			"body.channel":                   email(user(0), `"channel": "sms"`),
			"body.sendAt":                    email(user(0), `"sendAt": "tomorrow"`),
			"body.variables":                 email(user(0), `"variables": [1]`),
			"body.retry":                     email(user(0), `"retry": [1]`),
			"body.fallback[1].after":         email(user(0), `"fallback": [{"channel": "sms"}, {"channel": "sms", "after": "2 min"}]`),
			"body.fallback[0].channel":       email(user(0), `"fallback": [{"channel": "fax"}]`),
			"body.email.attachments[0].data": email(user(0), `"email": {"attachments": [{"filename": "a", "data": "!"}]}`),
		} {
			Expect(api.post("messages", spec)).To(blame(location))
		}
		Expect(api.postKeyed("messages", email(user(0), `"idempotencyKey": "a"`), "b")).To(blame("header.Idempotency-Key"))
		Expect(api.post("batches", batch(0, 1001))).To(blame("body.entries"))
		Expect(api.post("batches", `{"channel": "sms", "entries": "{\"to\": \"1\"}"}`)).To(blame("body.entries[0]"))
		Expect(api.post("batches", batch(0, 1, `"cancelIndexes": [1000]`))).To(blame("body.cancelIndexes[0]"))
		Expect(api.get("messages/a:b")).To(blame("path.id"))
		for _, parameter := range []string{"phase=done", "channel=fax", "since=today", "limit=1001", "after=x", "id=a:b", "recipient=x", "to=", "to=%20", "key", "to=a&to=b"} {
			Expect(api.get("messages?" + parameter)).To(blame("query." + strings.Split(parameter, "=")[0]))
		}
		Expect(api.get("messages?to=100%")).To(blame("query"))
		for _, body := range []string{`{"to": `, `[]`, "{\"to\": \"\xb1\xe8\"}"} {
			Expect(api.post("messages", body)).To(beProblem(http.StatusBadRequest, "not a JSON object in UTF-8"))
		}
		for _, path := range []string{"messages/absent", "messages/No%2Fname", "batches/absent", "nothing"} {
			Expect(api.get(path)).To(beProblem(http.StatusNotFound, ""))
		}
		awaitDeletion(tenant, 0)
	})

	It("takes times that are past the year 9999 in UTC", func() {
		const last = `"9999-12-31T23:59:59-05:00"`
		Eventually(api.lookup).WithArguments(api.send(email(user(0), `"sendAt": `+last))).Should(HaveField("Reason", v1alpha1.ReasonScheduled))
		code := api.send(email(user(0), `"sensitive": true, "expiresAt": `+last))
		Eventually(harness.Read[v1alpha1.Message](tenant, code)).Should(HaveField("Spec.Content", BeNil()))
	})

	It("refuses what is past a limit", func() {
		padded := func(size int) string {
			return email(user(0), fmt.Sprintf(`"variables": {"a": %q}`, strings.Repeat("a", size)))
		}
		Expect(api.post("messages", padded(1<<20))).To(beProblem(http.StatusRequestEntityTooLarge, "1 MiB"))
		Expect(api.post("messages", padded(900<<10))).To(beProblem(http.StatusRequestEntityTooLarge, "900 KiB"))
		Eventually(api.lookup).WithArguments(api.send(padded(899 << 10))).Should(harness.BeAccepted())
	})

	It("serves a description that its requests and answers keep to", func() {
		text, err := harness.Fetch(operator.APIURL + "/openapi.json")
		Expect(err).NotTo(HaveOccurred())
		var description any
		Expect(json.Unmarshal([]byte(text), &description)).To(Succeed())
		compiler := jsonschema.NewCompiler()
		Expect(compiler.AddResource("openapi.json", description)).To(Succeed())
		check := func(path, part, body string) error {
			schema := compiler.MustCompile("openapi.json#/paths/~1v1~1namespaces~1%7Bnamespace%7D~1" + path + "/" + part + "/content/application~1json/schema")
			value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
			Expect(err).NotTo(HaveOccurred())
			return schema.Validate(value)
		}
		name := api.sendBatch(batch(0, 2))
		Eventually(api.batchStatus).WithArguments(name).Should(HaveField("Phase", v1alpha1.PhaseSent))

		Expect(check("messages", "post/requestBody", email(user(0), nextYears, `"variables": {"n": 1}`))).To(Succeed())
		Expect(check("messages", "post/requestBody", email(user(0), `"priority": "urgent"`))).NotTo(Succeed())
		Expect(check("batches", "post/requestBody", batch(0, 2))).To(Succeed())
		Expect(check("messages", "get/responses/200", api.get("messages").Body)).To(Succeed())
		Expect(check("batches~1%7Bname%7D", "get/responses/200", api.get("batches/"+name).Body)).To(Succeed())
	})
})

var _ = It("answers 429 past the store budget, and still takes critical messages", func() {
	operator := cluster.StartOperator("--store-budget=1Mi")
	tenant := cluster.NewTenant()
	api := caller{operator.APIURL, tenant.Namespace, tenant.Token("pabal-admin")}
	first := api.postKeyed("messages", email(user(0), nextYears), "first").id()

	large := email(user(0), nextYears, fmt.Sprintf(`"variables": {"a": %q}`, strings.Repeat("a", 8<<10)))
	// Room is kept for a message until it is known to wait, so an earlier 429 may not last.
	Eventually(func(g Gomega) {
		if answer := api.post("messages", large); answer.Status == http.StatusAccepted {
			Eventually(api.lookup).WithArguments(answer.id()).Should(HaveField("Reason", v1alpha1.ReasonScheduled))
		}
		live, liveErr := operator.Metric("pabal_store_live_bytes ")()
		history, historyErr := operator.Metric("pabal_store_history_bytes ")()
		g.Expect(live+history, liveErr, historyErr).To(BeNumerically(">=", (1<<20)/100*store.HoldsBackFrom))
	}).Should(Succeed())
	Expect(api.post("messages", large)).To(SatisfyAll(beProblem(http.StatusTooManyRequests, "store budget"), askToWait()))
	Expect(api.post("batches", batch(0, 1))).To(beProblem(http.StatusTooManyRequests, "store budget"))
	Expect(api.post("messages", email(user(0), `"priority": "critical"`)).Status).To(Equal(http.StatusAccepted))
	Expect(api.postKeyed("messages", email(user(0), nextYears), "first").id()).To(Equal(first))
	Expect(ask(tenant, v1alpha1.HistoryFilter{ID: first})).To(HaveField("Items", HaveLen(1)))
	Eventually(func() error {
		_, err := ask(tenant, v1alpha1.HistoryFilter{})
		return err
	}).Should(MatchError(ContainSubstring("store budget")))
})
