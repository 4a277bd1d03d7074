package docs_test

import (
	"os/exec"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// asShown matches a text that has a line, in which … stands for anything and spaces for any number of them.
func asShown(line string) OmegaMatcher {
	pattern := regexp.QuoteMeta(strings.Join(strings.Fields(line), " "))
	return MatchRegexp(strings.NewReplacer("…", ".*", " ", " +").Replace(pattern))
}

var _ = It("The quick start works as it is written", func() {
	if _, err := exec.LookPath("kubectl"); err != nil {
		Skip("the quick start needs kubectl")
	}
	blocks := pageAt("docs/quickstart.md").blocks
	Expect(blocks[0].text).To(HavePrefix("make run"), "which the suite has done")
	exports := ""
	for _, b := range blocks[1:] {
		if b.language == "text" { // What the first terminal shows.
			for line := range strings.Lines(b.text) {
				Eventually(func() string { return string(dev.Out.Contents()) }).Should(asShown(line))
			}
			continue
		}
		Expect(b.steps()).NotTo(BeEmpty(), b.text)
		for _, s := range b.steps() {
			command := exec.Command("bash", "-euo", "pipefail", "-c", exports+strings.ReplaceAll(s.script, "127.0.0.1:8080", apiAddress))
			// Until the page has named a cluster there is none, rather than the developer's own.
			command.Dir, command.Env = checkout, append(command.Environ(), "KUBECONFIG=/dev/null", "PWD="+checkout, "HOME="+checkout, "PABAL_API_URL=")
			output, err := command.CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), "%s%s", s.script, output)
			for _, line := range s.output {
				Expect(string(output)).To(asShown(line), s.script)
			}
			if strings.HasPrefix(s.script, "export ") {
				exports += s.script
			}
		}
	}
})
