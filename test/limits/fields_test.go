package limits_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

// create stores a spec in JSON through the Kubernetes API.
func create(kind, name, spec string, options ...client.CreateOption) error {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(object.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "metadata": {"namespace": %q, "name": %q}, "spec": %s}`,
		v1alpha1.SchemeGroupVersion, kind, team.Namespace, name, spec))).To(Succeed())
	return team.Create(context.Background(), object, append(options, client.FieldValidation("Strict"))...)
}

func expectSchemaEdge(kind, field string, limit int, spec filler) {
	GinkgoHelper()
	Expect(create(kind, "edge", spec(limit), client.DryRunAll)).To(Succeed())
	Expect(create(kind, "past", spec(limit+1), client.DryRunAll)).To(MatchError(ContainSubstring(field)))
}

func expectRESTEdge(request, field string, limit int, body filler) {
	GinkgoHelper()
	Expect(call(request, body(limit))).To(beTaken())
	Expect(call(request, body(limit+1))).To(beRefused(http.StatusUnprocessableEntity, field))
}

const (
	later     = `{"channel": "email", "sendAt": "2099-01-01T00:00:00Z", `
	ownText   = later + `"to": "kim@example.com", "content": {%s}}`
	templated = later + `"to": "kim@example.com", "template": "t", %s}`
)

var _ = DescribeTable("A field of a Message, through the Kubernetes API and REST",
	func(field string, limit int, spec filler) {
		expectSchemaEdge("Message", field, limit, spec)
		expectRESTEdge("POST messages", field, limit, spec)
	},
	EntryDescription("%[1]s, %[2]d"),
	Entry(nil, "to", 4096, text(later+`"template": "t", "to": "%s"}`)),
	Entry(nil, "template", 253, text(later+`"to": "kim@example.com", "template": "%s"}`)),
	Entry(nil, "subject", 998, func(n int) string { return fmt.Sprintf(ownText, `"subject": "`+strings.Repeat("가", n)+`"`) }),
	Entry(nil, "body", 262_144, within(ownText, text(`"body": "%s"`))),
	Entry(nil, "html", 524_288, within(ownText, text(`"html": "%s"`))),
	Entry(nil, "url", 4096, within(ownText, text(`"url": "%s"`))),
	Entry(nil, "codes", 16, within(ownText, list(`"alimtalk": {"codes": {%s}}`, `"p#": "c"`))),
	Entry(nil, "variables", 40, within(ownText, list(`"alimtalk": {"variables": {%s}}`, `"v#": "x"`))),
	Entry(nil, "buttons", 5, within(ownText, list(`"alimtalk": {"buttons": [%s]}`, `{"name": "b", "type": "WL"}`))),
	Entry(nil, "mobileURL", 2048, within(ownText, text(`"alimtalk": {"buttons": [{"name": "b", "type": "WL", "mobileURL": "%s"}]}`))),
	Entry(nil, "provider", 253, within(templated, text(`"provider": "%s"`))),
	Entry(nil, "locale", 35, within(templated, text(`"locale": "%s"`))),
	Entry(nil, "category", 63, within(templated, text(`"category": "%s"`))),
	Entry(nil, "notificationType", 63, within(templated, text(`"notificationType": "%s"`))),
	Entry(nil, "subscriber", 255, within(templated, text(`"subscriber": "%s"`))),
	Entry(nil, "idempotencyKey", 255, within(templated, text(`"idempotencyKey": "%s"`))),
	Entry(nil, "maxAttempts", 20, within(templated, number(`"retry": {"maxAttempts": %d}`))),
	Entry(nil, "fallback", 3, within(templated, list(`"fallback": [%s]`, `{"channel": "sms"}`))),
	Entry(nil, "cc", 10, within(templated, list(`"email": {"cc": [%s]}`, `"a#@example.com"`))),
	Entry(nil, "attachments", 10, within(templated, list(`"email": {"attachments": [%s]}`, `{"filename": "f#", "data": "YQ=="}`))),
	Entry(nil, "attachments", 384*kib, func(n int) string {
		return fmt.Sprintf(templated, `"email": {"attachments": [{"filename": "f", "data": "`+base64.StdEncoding.EncodeToString(make([]byte, n))+`"}]}`)
	}),
)

const event = `{"type": "t", "sendAt": "2099-01-01T00:00:00Z", %s}`

var _ = DescribeTable("A field of a Notification, through the Kubernetes API and REST",
	func(field string, limit int, members filler) {
		expectSchemaEdge("Notification", field, limit, within(event, members))
		expectRESTEdge("POST notifications", field, limit, within(event, members))
	},
	EntryDescription("%[1]s, %[2]d"),
	Entry(nil, "subscribers", 1000, list(`"to": {"subscribers": [%s]}`, `"u#"`)),
	Entry(nil, "except", 1000, list(`"to": {"topic": "a", "except": [%s]}`, `"u#"`)),
	Entry(nil, "topic", 255, text(`"to": {"topic": "%s"}`)),
)

const typed = `{"template": "t", "channels": ["sms"], %s}`

var _ = DescribeTable("A field of another kind", expectSchemaEdge,
	EntryDescription("%[1]s's %[2]s"),
	Entry(nil, "MessageBatch", "entries", 768*kib, text(`{"channel": "sms", "template": "t", "entries": "%s"}`)),
	Entry(nil, "MessageBatch", "entriesGzip", 768*kib/4*3, func(n int) string {
		return `{"channel": "sms", "template": "t", "entriesGzip": "` + base64.StdEncoding.EncodeToString(make([]byte, n)) + `"}`
	}),
	Entry(nil, "MessageTemplate", "variants", 100, list(`{"variants": [%s]}`, `{"channel": "sms", "locale": "en-x#", "body": "a"}`)),
	Entry(nil, "NotificationType", "window", 31*24, within(typed, number(`"digest": {"window": "%dh"}`))),
	Entry(nil, "NotificationType", "per", 31*24, within(typed, number(`"caps": [{"channel": "sms", "limit": 1, "per": "%dh"}]`))),
	Entry(nil, "NotificationType", "limit", 1000, within(typed, number(`"caps": [{"channel": "sms", "limit": %d, "per": "1h"}]`))),
	Entry(nil, "ChannelProvider", "timeout", 300, number(`{"channels": ["sms"], "sandbox": {}, "timeout": "%ds"}`)),
)

var _ = DescribeTable("A field of a REST request", expectRESTEdge,
	EntryDescription("%[2]s of %[1]s"),
	Entry(nil, "POST messages", "deep", 100, within(templated, within(`"variables": %s`, nested))),
	Entry(nil, "POST messages", "data", 100, within(ownText, within(`"body": "a", "data": %s`, nested))),
	Entry(nil, "POST notifications", "64 KiB", 64*kib, within(event, within(`"to": {"topic": "a"}, "variables": %s`, sized(`{"a":"%s"}`)))),
	Entry(nil, "PUT subscribers/attributes", "attributes", 8*kib, within(`{"attributes": %s}`, sized(`{"a":"%s"}`))),
	Entry(nil, "PUT subscribers/preferences", "preferences", 200, list(`{"preferences": {%s}}`, `"type-#": {"sms": false}`)),
	Entry(nil, "PUT subscribers/topics", "topics", 100, list(`{"topics": [%s]}`, `"topic-#"`)),
	Entry(nil, "PUT subscribers/long-topic", "topics", 255, text(`{"topics": ["%s"]}`)),
	Entry(nil, "PUT subscribers/devices", "devices", 20, list(`{"devices": [%s]}`, `{"token": "token-#", "platform": "fcm"}`)),
)

var _ = DescribeTable("A parameter of a REST request",
	func(request, name string, limit int) {
		Expect(call(fmt.Sprintf("%s?%s=%d", request, name, limit), "")).To(beTaken())
		Expect(call(fmt.Sprintf("%s?%s=%d", request, name, limit+1), "")).To(beRefused(http.StatusUnprocessableEntity, name))
	},
	EntryDescription("%[2]s of %[1]s"),
	Entry(nil, "GET messages", "limit", 1000),
	Entry(nil, "GET subscribers", "limit", 1000),
	Entry(nil, "GET stats", "days", 3660),
)

var _ = DescribeTable("The items of a bulk request",
	func(request string, limit int, item string) {
		items := list(`{"items": [%s]}`, item)
		Expect(call(request, items(limit))).To(beTaken())
		Expect(call(request, items(limit+1))).To(beRefused(http.StatusRequestEntityTooLarge, fmt.Sprint(limit)))
	},
	EntryDescription("%[1]s"),
	Entry(nil, "POST subscribers", 1000, `{"id": "bulk-#"}`),
	Entry(nil, "POST subscribers/delete", 100, `"gone-#"`),
)

var _ = It("The lists of a body are decoded up to about 5,000 items", func() {
	body := within(event, list(`"to": {"subscribers": [%s]}`, `"u#"`))
	uncounted := HaveField("Body", ContainSubstring("has too many items"))
	Expect(call("POST notifications", body(5001))).To(And(beRefused(http.StatusUnprocessableEntity, "subscribers"), Not(uncounted)))
	Expect(call("POST notifications", body(5002))).To(And(beRefused(http.StatusUnprocessableEntity, "subscribers"), uncounted))
})

var _ = Describe("A subscriber", func() {
	BeforeEach(func() { Expect(call("PUT subscribers/kim", "{}")).To(beTaken()) })

	It("has a token for at most 24 hours", func() {
		expectRESTEdge("POST subscribers/kim/token", "ttl", 24*60, number(`{"ttl": "%dm"}`))
	})

	It("keeps the 20 devices that registered last", func() {
		for n := range 21 {
			Expect(call(fmt.Sprint("PUT subscribers/kim/devices/phone-", n), `{"platform": "fcm"}`)).To(beTaken())
			Expect(strings.Count(call("GET subscribers/kim", "").Body, `"phone-`)).To(Equal(min(n+1, 20)))
		}
		Expect(call("GET subscribers/kim", "").Body).NotTo(ContainSubstring(`"phone-0"`))
	})

	It("has inbox items of at most 16 KiB, and lists at most 100", func() {
		item := text(`{"channel": "inapp", "to": "kim", "content": {"body": "%s"}}`)
		Expect(fateOf(item(16*kib), item(16*kib+1))).To(HaveExactElements(
			HaveField("Phase", v1alpha1.PhaseSent), harness.BeIn(v1alpha1.PhaseFailed, v1alpha1.ReasonRejected)))
		page := number(operator.PublicURL + "/inbox?limit=%d")
		Expect(mustFetch(http.MethodGet, page(100), passOfKim(), "")).To(beTaken())
		Expect(mustFetch(http.MethodGet, page(101), passOfKim(), "")).To(beRefused(http.StatusUnprocessableEntity, "100"))
	})
})

var _ = It("The operator refuses more than 256 shards", func() {
	output, err := team.Command("operator", "--shards=257").CombinedOutput()
	Expect(err).To(HaveOccurred())
	Expect(string(output)).To(ContainSubstring("from 1 to 256"))
})
