package limits_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/test/harness"
)

// addTemplate stores one email variant, given as the members of a JSON object.
func addTemplate(variant, layout string) (name string) {
	GinkgoHelper()
	name = newName()
	if layout != "" {
		layout = fmt.Sprintf(`"layout": %q, `, layout)
	}
	Expect(create("MessageTemplate", name, fmt.Sprintf(`{%s"variants": [{"channel": "email", %s}]}`, layout, variant))).To(Succeed())
	return name
}

func rendering(template, variables string) string {
	return toKim(fmt.Sprintf(`"template": %q, "variables": %s`, template, variables))
}

func expectToWait(template, cause string) {
	GinkgoHelper()
	name := newName()
	team.Add("Message", name, "channel: email, to: kim@example.com, template: "+template)
	Eventually(team.MessageStatus(name)).Should(And(HaveField("Phase", v1alpha1.PhasePending), HaveField("Message", ContainSubstring(cause))))
}

var _ = Describe("A template", func() {
	value := text(`{"v":"%s"}`)

	DescribeTable("fails only the message that is past a limit",
		func(variant string, limit int, variables filler, cause string) {
			template := addTemplate(variant, "")
			Expect(fateOf(rendering(template, variables(limit)), rendering(template, variables(limit+1)))).
				To(HaveExactElements(harness.BeAccepted(), beInvalid(cause)))
		},
		Entry("subject", `"subject": "{{ v }}", "body": "a"`, 998, value, "998"),
		Entry("body", `"body": "{{ v }}"`, 262_144, value, "262144"),
		Entry("html", `"html": "{{ v }}"`, 524_288, value, "524288"),
		Entry("url", `"body": "a", "url": "{{ v }}"`, 4096, value, "4096"),
		Entry("data", `"body": "a", "data": {"v": "{{ v }}"}`, 256*kib, sized(`{"v":"%s"}`), "256 KiB"),
		Entry("variables", `"body": "a"`, mib, sized(`{"v":"%s"}`), "1 MiB"),
		Entry("depth", `"body": "{{ a | json }}"`, 100, nested, "deep"),
		Entry("a number", `"body": "{{ v | plus: 1 }}"`, 100, func(n int) string { return `{"v": "` + strings.Repeat("1", n) + `"}` }, "100"),
	)

	It("takes 250,000 steps, however long its loops are", func() {
		// Each turn is two steps: itself, and its number in the range.
		loop := addTemplate(`"body": "a{% for i in (1..v) %}{% endfor %}"`, "")
		loops := addTemplate(`"body": "`+strings.Repeat("{% for i in (1..v) %}", 8)+strings.Repeat("{% endfor %}", 8)+`"`, "")
		Expect(fateOf(
			rendering(loop, `{"v": 124990}`), rendering(loop, `{"v": 125001}`), rendering(loop, `{"v": 1000000000000}`), rendering(loops, `{"v": 1000}`),
		)).To(HaveExactElements(harness.BeAccepted(), beInvalid("steps"), beInvalid("steps"), beInvalid("steps")))
	})

	It("handles 16 MiB of text, however often it doubles it", func() {
		doubling := addTemplate(`"body": "{% assign s = 'ab' %}{% for i in (1..v) %}{% assign s = s | append: s %}{% endfor %}a"`, "")
		Expect(fateOf(rendering(doubling, `{"v": 10}`), rendering(doubling, `{"v": 24}`), rendering(doubling, `{"v": 1000}`))).
			To(HaveExactElements(harness.BeAccepted(), beInvalid("16 MiB"), beInvalid("16 MiB")))
	})

	It("has tags of at most 4,096 bytes", func() {
		tag := within(`"body": "{{%s}}"`, sized(` '%s' `))
		Expect(fateOf(rendering(addTemplate(tag(4096), ""), "{}"))).To(HaveExactElements(harness.BeAccepted()))
		expectToWait(addTemplate(tag(4097), ""), "4096")
	})

	It("has at most 5 layouts", func() {
		layout := ""
		for range 5 {
			layout = addTemplate(`"body": "{{ content }}"`, layout)
		}
		Expect(fateOf(rendering(addTemplate(`"body": "a"`, layout), "{}"))).To(HaveExactElements(harness.BeAccepted()))
		expectToWait(addTemplate(`"body": "a"`, addTemplate(`"body": "{{ content }}"`, layout)), "5 layouts")
	})

	It("may nest its tags as deep as its text has room for", func() {
		const depth = 20_000
		template := addTemplate(`"html": "`+strings.Repeat("{%if v%}", depth)+"a"+strings.Repeat("{%endif%}", depth)+`"`, "")
		Expect(fateOf(rendering(template, `{"v": true}`))).To(HaveExactElements(harness.BeAccepted()))
	})
})
