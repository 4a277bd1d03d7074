package console_test

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/test/harness"
)

var _ = It("is opened by the link that pabal dev prints", func() {
	data, err := os.MkdirTemp("", "pabal-dev-")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(os.RemoveAll, data)
	dev, err := gexec.Start(exec.Command(harness.Binary(), "dev", "--data-dir", data, "--control-plane", harness.ControlPlane(),
		"--public-address", harness.FreeAddress(), "--api-address", harness.FreeAddress()), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { dev.Interrupt().Wait(time.Minute) })
	Eventually(dev, 2*time.Minute).Should(gbytes.Say("Press Ctrl-C"))

	link := regexp.MustCompile(`(http://\S+)/console/#ticket=\S+`).FindStringSubmatch(string(dev.Out.Contents()))
	Expect(link).NotTo(BeEmpty())
	v := newVisitor(&harness.Operator{APIURL: link[1]})
	Expect(v.redeem(link[0])).To(haveStatus(http.StatusOK))
	Eventually(v.namespaces).Should(ContainElement("default"))
})
