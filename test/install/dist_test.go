package install_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("make dist", func() {
	It("builds an archive from which `pabal dev` runs, outside the checkout and through a link", func() {
		// PostgreSQL's socket needs a short path.
		folder := must(os.MkdirTemp("", "pabal-dist-"))
		DeferCleanup(os.RemoveAll, folder)
		in := func(command *exec.Cmd) *exec.Cmd { command.Dir = folder; return command }
		platform := runtime.GOOS + "-" + runtime.GOARCH
		name := "pabal-v9.9.9-" + platform
		outputOf(exec.Command("make", "-C", harness.Root(), "--assume-old="+filepath.Join(harness.Root(), "bin", "controlplane", "controlplane"),
			"dist", "DIST="+folder, "VERSION=v9.9.9", "PLATFORMS="+platform))
		sum := sha256.Sum256(must(os.ReadFile(filepath.Join(folder, name+".tar.gz"))))
		Expect(os.ReadFile(filepath.Join(folder, "pabal-v9.9.9-checksums.txt"))).To(BeEquivalentTo(fmt.Sprintf("%x  %s.tar.gz\n", sum, name)))

		outputOf(in(exec.Command("tar", "-xzf", name+".tar.gz")))
		link := filepath.Join(folder, "pabal")
		Expect(os.Symlink(filepath.Join(name, "pabal"), link)).To(Succeed())
		Expect(outputOf(exec.Command(link, "version"))).To(HavePrefix("pabal v9.9.9 ("))
		plugin := filepath.Join(folder, name, "kubectl-pabal")
		Expect(outputOf(exec.Command(plugin, "send", "--help"))).To(ContainSubstring("kubectl pabal send"))

		dev := must(gexec.Start(in(exec.Command(link, "dev", "--public-address", harness.FreeAddress(), "--api-address", harness.FreeAddress())),
			GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { dev.Interrupt().Wait(2 * time.Minute) })
		Eventually(dev, 3*time.Minute).Should(gbytes.Say(`message/hello-\w+ is SENT`))
		outputOf(in(exec.Command(plugin, "send", "--kubeconfig=.pabal/kubeconfig", "--channel=sms", "--to=+821012345678", "--body=Hello", "--wait")))
		Eventually(dev).Should(gbytes.Say(`body="Hello"`))
	})
})
