package source

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/pabal-dev/pabal/internal/collector"
)

func TestSource(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Source")
}

// spec has the words that mark a Notification and a CloudEvent, though not as its own fields.
const spec = `{"channel": "email", "to": "kim@example.com", "template": "t", "variables": {"type": "specversion"}}`

func inEvent(data string) string {
	return `{"specversion": "1.0", "type": "send", "source": "/shop", "id": "7", "traceparent": "x", ` + data + `}`
}

var _ = Describe("A record", func() {
	DescribeTable("is read, and keyed", func(body string, headers map[string]string, key string) {
		record := &Record{ID: "offset", Body: []byte(body)}
		for name, value := range headers {
			record.Event.ReadHeader(name, value)
		}
		o, err := decode(record)
		Expect(err).NotTo(HaveOccurred())
		Expect(o.message).To(And(HaveField("To", "kim@example.com"), HaveField("IdempotencyKey", MatchRegexp("^"+key+"$"))))
	},
		Entry("bare", spec, nil, "offset"),
		Entry("as Windows saves it", "\ufeff"+spec+"\r\n", nil, "offset"),
		Entry("in an event", inEvent(`"data": `+spec), nil, "ce:/shop 7"),
		Entry("in an event, as a string", inEvent(fmt.Sprintf(`"data": %q`, spec)), nil, "ce:/shop 7"),
		Entry("in an event, in base64", inEvent(fmt.Sprintf(`"data_base64": %q`, base64.StdEncoding.EncodeToString([]byte(spec)))), nil, "ce:/shop 7"),
		Entry("by its own key before the event's", inEvent(`"data": {"idempotencyKey": "own", `+spec[1:]), nil, "own"),
		Entry("by AMQP's headers", spec, map[string]string{"cloudEvents:source": "/shop", "cloudEvents_id": "7"}, "ce:/shop 7"),
		Entry("by HTTP's headers", spec, map[string]string{"Ce-Source": "/shop", "Ce-Id": "7"}, "ce:/shop 7"),
		Entry("by half of the headers", spec, map[string]string{"ce_id": "7"}, "offset"),
		Entry("by an id too long for a key", spec, map[string]string{"ce_source": "/shop", "ce_id": strings.Repeat("7", 300)}, `sha256:\S{16}`),
		Entry("by an id that is not text", spec, map[string]string{"ce_source": "/shop", "ce_id": "\xff\x00"}, `sha256:\S{16}`),
	)

	DescribeTable("is rejected", func(body, reason string) {
		_, err := decode(&Record{Body: []byte(body)})
		Expect(err).To(MatchError(ContainSubstring(reason)))
	},
		Entry("when empty", "", "not a JSON object"),
		Entry("as a list", "["+spec+"]", "not a JSON object"),
		Entry("in another encoding", strings.Replace(spec, "kim", "\xb1\xe8", 1), "UTF-8"),
		Entry("in an event in another encoding", inEvent(`"data": "{\"to\": \"`+"\xb1\xe8"+`\"}"`), "UTF-8"),
		Entry("for naming a namespace", `{"namespace": "other", `+spec[1:], "namespace"),
		Entry("as an event without an id", `{"specversion": "1.0", "source": "/shop", "data": `+spec+`}`, "a source and an id"),
		Entry("as an event without data", inEvent(`"subject": "s"`), "no data"),
		Entry("when huge", strings.Repeat(" ", maxRecordBytes)+spec, "may take"),
	)

	It("may take 2 MiB", func() {
		padded := func(size int) *Record { return &Record{Body: []byte(spec + strings.Repeat(" ", size-len(spec)))} }
		Expect(decode(padded(2 << 20))).Error().NotTo(HaveOccurred())
		Expect(decode(padded(2<<20 + 1))).Error().To(MatchError(collector.ErrTooLarge))
	})

	It("leaves at most 100 KiB in history, and says how much there was", func() {
		for _, size := range []int{100 << 10, 100<<10 + 1} {
			kept := remainsOf(&Record{Body: []byte(strings.Repeat("a", size))}).Content
			Expect([]any{len(kept.Body), kept.Subject}).To(HaveExactElements(100<<10, fmt.Sprintf("102400 of the record's %d bytes", size)))
		}
	})

	It("leaves its text and address in history, unless it may hold a one-time code", func() {
		plain := remainsOf(&Record{ID: "id", Body: []byte(inEvent(`"data": ` + spec))})
		Expect(plain).To(And(HaveField("To", "kim@example.com"), HaveField("Content.Body", ContainSubstring(spec))))
		code := remainsOf(&Record{ID: "id", Body: []byte(`{"sensitive": true, "content": {"body": "123456"`)})
		Expect(code.Content).To(BeNil())
		Expect(code.IdempotencyKey).NotTo(Equal(plain.IdempotencyKey))
	})

	DescribeTable("can be erased by whom it was for", func(body, to, subscriber string) {
		Expect(remainsOf(&Record{Body: []byte(body)})).To(And(HaveField("To", to), HaveField("Subscriber", subscriber)))
	},
		Entry("when it is cut short", `{"To": "kim@example.com", "subscriber": "kim", "content": {"body": "Hel`, "kim@example.com", "kim"),
		Entry("by numbers", `{"to": 821012345678, "subscriber": 9007199254740993}`, "821012345678", "9007199254740993"),
		Entry("as a notification for one", `{"type": "", "to": {"subscribers": ["kim"]}}`, "", "kim"),
		Entry("but not as one for several", `{"type": "", "to": {"subscribers": ["kim", "lee"]}}`, "", ""),
		Entry("nor as a list", `["to", "kim@example.com"]`, "", ""),
	)

	DescribeTable("that the cluster forbids is rejected only if it is itself at fault", func(cause string, final bool) {
		forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "messages"}, "m", errors.New(cause))
		Expect(isFinal(&collector.RefusedError{StatusError: forbidden})).To(Equal(final))
	},
		Entry(nil, `ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no`, true),
		Entry(nil, `admission webhook "w" denied the request: no`, true),
		Entry(nil, `exceeded quota: q, requested: count/messages.pabal.dev=1`, false),
		Entry(nil, `unable to create new content in namespace team because it is being terminated`, false),
	)
})
