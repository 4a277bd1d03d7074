package console

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestConsole(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Console")
}

func found(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[len(match)-1])
	}
	return slices.Compact(slices.Sorted(slices.Values(groups)))
}

func scripts(pattern string) string {
	GinkgoHelper()
	names, err := fs.Glob(embedded, pattern)
	Expect(err).NotTo(HaveOccurred())
	var all strings.Builder
	for _, name := range names {
		text, err := embedded.ReadFile(name)
		Expect(err).NotTo(HaveOccurred())
		all.Write(text)
	}
	return all.String()
}

var _ = Describe("The pages' words", func() {
	It("are all in Korean too, with the same places to fill", func() {
		korean := map[string]string{}
		for _, entry := range regexp.MustCompile(`(?m)^  '(.+)': '(.+)',$`).FindAllStringSubmatch(scripts("web/korean.js"), -1) {
			korean[entry[1]] = entry[2]
			Expect(found(`\{\w+\}`, entry[2])).To(Equal(found(`\{\w+\}`, entry[1])), entry[1])
		}
		Expect(found(`\bt\('([^']+)'`, scripts("web/*.js")+scripts("web/pages/*.js"))).To(SatisfyAll(Not(BeEmpty()), Equal(slices.Sorted(maps.Keys(korean)))))
	})

	It("cover every reason and outcome that a delivery can have", func() {
		kinds, err := os.ReadFile("../../api/v1alpha1/delivery_status.go")
		Expect(err).NotTo(HaveOccurred())
		Expect(found(`(?m)^  (\w+): \[t\(`, scripts("web/words.js"))).To(SatisfyAll(Not(BeEmpty()), Equal(found(`Reason = "(\w+)"`, string(kinds)))))
		Expect(found(`(?m)^  (\w+): \['`, scripts("web/words.js"))).To(SatisfyAll(Not(BeEmpty()), Equal(found(`Outcome = "(\w+)"`, string(kinds)))))
	})
})

var _ = DescribeTable("A person's name and groups in RBAC",
	func(prefix string, claims map[string]any, name string, groups ...string) {
		who, err := (&OIDC{OIDCSettings: OIDCSettings{UsernameClaim: "sub", UsernamePrefix: prefix, GroupsClaim: "roles", GroupsPrefix: prefix}}).userOf(claims)
		if name == "" {
			Expect(err).To(HaveOccurred())
			return
		}
		Expect(who).To(SatisfyAll(HaveField("Name", name), HaveField("Groups", ConsistOf(groups))))
	},
	Entry("have their prefix", "oidc:", map[string]any{"sub": "mina", "roles": []any{"care", 7, ""}}, "oidc:mina", "oidc:care"),
	Entry("may have one group as a string", "", map[string]any{"sub": "mina", "roles": "care"}, "mina", "care"),
	Entry("may have none", "oidc:", map[string]any{"sub": "mina"}, "oidc:mina"),
	Entry("are judged with the prefix on", "sys", map[string]any{"sub": "tem:admin"}, ""),
)
