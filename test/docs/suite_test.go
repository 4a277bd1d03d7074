// Package docs_test holds the manual to the product: its samples, commands, paths and links, against `pabal dev`.
package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/test/harness"
)

func TestDocs(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	RunSpecs(t, "Docs")
}

var (
	pages []*page
	// checkout stands for a newcomer's, in which `make run` is running.
	checkout   string
	dev        *gexec.Session
	apiAddress string
)

var _ = BeforeSuite(func() {
	pages = readPages()

	var err error
	checkout, err = os.MkdirTemp("", "pabal-docs-")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(os.RemoveAll, checkout)
	// PostgreSQL may run as another user, who must reach its data.
	Expect(os.Chmod(checkout, 0o755)).To(Succeed())
	Expect(os.Mkdir(filepath.Join(checkout, "bin"), 0o755)).To(Succeed())
	Expect(os.Symlink(harness.Binary(), filepath.Join(checkout, "bin", "pabal"))).To(Succeed())
	Expect(os.Symlink(filepath.Join(harness.Root(), "config"), filepath.Join(checkout, "config"))).To(Succeed())

	apiAddress = harness.FreeAddress()
	command := exec.Command(harness.Binary(), "dev",
		"--control-plane", harness.ControlPlane(), "--api-address", apiAddress, "--public-address", harness.FreeAddress())
	command.Dir, command.Env = checkout, append(os.Environ(), "PABAL_DATABASE_URL=")
	dev, err = gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { dev.Interrupt().Wait(time.Minute) })
	Eventually(dev).Should(gbytes.Say("Press Ctrl-C to stop"))
})

// faults lets one run name every page that is wrong.
type faults []string

func (f *faults) note(where *page, what string, err error) {
	if err != nil {
		*f = append(*f, where.path+": "+what+": "+err.Error())
	}
}
