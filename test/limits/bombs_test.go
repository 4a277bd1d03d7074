package limits_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/test/harness"
)

// filled repeats an item in the place of a format's %s, for about so many bytes.
func filled(format, item string, size int) string {
	return fmt.Sprintf(format, strings.Repeat(item+",", (size-kib)/(len(item)+1))+item)
}

func expectOthersToBeSent() {
	GinkgoHelper()
	name := newName()
	team.Add("Message", name, "channel: email, to: kim@example.com, content: {body: Hello}")
	Eventually(team.MessageStatus(name)).Should(harness.BeAccepted())
	Expect(fateOf(toKim(`"priority": "low"`))).To(HaveExactElements(harness.BeAccepted()))
}

var _ = Describe("What is small and grows", func() {
	AfterEach(expectOthersToBeSent)

	It("entriesGzip unpacks to 8 MiB, and no further", func() {
		padded := func(n int) string { return `{"to": "kim@example.com"}` + strings.Repeat(" ", n-25) }
		Expect(fateOf(padded(8 * mib))).To(HaveExactElements(harness.BeAccepted()))
		Expect(fateOf(padded(8*mib + 1))).To(HaveExactElements(beInvalid("8 MiB")))

		bomb := bytes.Repeat(content.Compress(make([]byte, mib)), 500)
		Expect(ended(addBatch(bomb))).To(HaveExactElements(beInvalid("8 MiB")))
		Expect(call("POST batches", later+`"template": "t", "entriesGzip": "`+base64.StdEncoding.EncodeToString(bomb)+`"}`)).
			To(beRefused(http.StatusUnprocessableEntity, "8 MiB"))
	})

	It("a batch's records do not unpack to gigabytes", func(ctx context.Context) {
		compressor, err := zstd.NewWriter(nil)
		Expect(err).NotTo(HaveOccurred())
		bomb := base64.RawStdEncoding.EncodeToString(bytes.Repeat(compressor.EncodeAll(make([]byte, 8*mib), nil), 250))
		name := addBatch(content.Compress([]byte(toKim(`"sendAt": "2099-01-01T00:00:00Z"`))))
		Eventually(team.BatchStatus(name)).Should(HaveField("Total", BeEquivalentTo(1)))
		batch := team.Object("{apiVersion: pabal.dev/v1alpha1, kind: MessageBatch, metadata: {name: " + name + "}}")
		Expect(team.Status().Patch(ctx, batch, client.RawPatch(types.MergePatchType, []byte(`{"status": {"records": "v1:`+bomb+`"}}`)))).To(Succeed())
		Eventually(func() string { return string(operator.Err.Contents()) }).Should(ContainSubstring("the records are damaged"))
		Expect(team.Delete(ctx, batch)).To(Succeed())
	})

	DescribeTable("a list of empty items",
		func(field, format, item string) {
			Expect(call("POST messages", filled(fmt.Sprintf(later+`"to": "a", %s}`, format), item, mib))).
				To(beRefused(http.StatusUnprocessableEntity, field))
			Expect(fateOf(filled(toKim(format), item, 8*mib))).To(HaveExactElements(beInvalid(field)))
			Expect(fateOf(strings.Repeat(filled(toKim(format), item, 8*kib)+"\n", 1000))).To(And(HaveLen(1000), HaveEach(beInvalid(field))))
		},
		EntryDescription("%[1]s"),
		Entry(nil, "fallback", `"fallback": [%s]`, "{}"),
		Entry(nil, "buttons", `"content": {"alimtalk": {"buttons": [%s]}}`, "{}"),
		Entry(nil, "attachments", `"email": {"attachments": [%s]}`, "null"),
	)

	DescribeTable("a list of empty items in another request",
		func(request, format, item string, size int) {
			Expect(call(request, filled(format, item, size))).To(And(Not(beTaken()), HaveField("Status", BeNumerically("<", 500)),
				WithTransform(func(r reply) int { return len(r.Body) }, BeNumerically("<", 16*kib))))
		},
		Entry("a batch's fallback", "POST batches", `{"entries": "{}", "fallback": [%s]}`, "{}", 8*mib),
		Entry("a batch's indexes", "POST batches", `{"entries": "{}", "cancelIndexes": [%s, "a"]}`, "0", 8*mib),
		Entry("a Notification's subscribers", "POST notifications", `{"type": "t", "to": {"subscribers": [%s]}}`, `""`, mib),
		Entry("bulk items", "POST subscribers", `{"items": [%s]}`, "0", 4*mib),
		Entry("a subscriber's devices", "POST subscribers", `{"items": [{"id": "a", "devices": [%s]}]}`, "{}", 4*mib),
	)

	It("a number with millions of digits", func() {
		long := func(size int) string { return `{"v": 0.` + strings.Repeat("1", size-kib) + "}" }
		Expect(call("POST batches", later+`"template": "t", "entries": "{\"to\": \"a\"}", "variables": `+long(8*mib)+"}")).
			To(beRefused(http.StatusRequestEntityTooLarge, "900 KiB"))
		entry := rendering(addTemplate(`"body": "{{ v | size }}"`, ""), long(mib))
		Expect(fateOf(entry, entry, entry)).To(HaveEach(harness.BeAccepted()))
	})

	It("deep JSON over REST and in an entry", func() {
		for _, depth := range []int{9990, 9996, 9997, 9998, 400_000} {
			Expect(call("POST messages", fmt.Sprintf(templated, `"variables": `+nested(depth)))).To(beRefused(http.StatusUnprocessableEntity, "deep"))
			Expect(fateOf(toKim(`"variables": ` + nested(depth)))).To(HaveExactElements(beInvalid("deep")))
		}
	})

	// Go reads 10,000 levels. The API server takes that many in an object, which a watch or a list then wraps in more.
	It("deep JSON through the Kubernetes API", func() {
		for _, depth := range []int{9998, 101} {
			name := newName()
			Expect(create("Message", name, toKim(`"channel": "email", "content": {"body": "a"}, "variables": `+nested(depth)))).To(Succeed())
			Eventually(team.MessageStatus(name)).Should(beInvalid("deep"))
			Expect(team.Delete(context.Background(), team.Object("{apiVersion: pabal.dev/v1alpha1, kind: Message, metadata: {name: "+name+"}}"))).To(Succeed())
		}
	})
})
