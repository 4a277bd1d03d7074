// Package browser drives headless Chromium for the specs of pages. It is apart
// from the harness, so that other suites need not compile the protocol.
package browser

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Browser is a running Chromium with an empty profile.
type Browser struct {
	ctx context.Context
}

// Start runs the program that PABAL_CHROMIUM names, or else chromium, until the spec or container ends.
func Start() *Browser {
	GinkgoHelper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("PABAL_CHROMIUM"), "chromium"))
	Expect(err).NotTo(HaveOccurred(), "run `make chromium`, or set PABAL_CHROMIUM to a Chromium or Chrome")
	// The defaults turn off background networking and sync.
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(actionTimeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Chromium does not start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	DeferCleanup(release)
	ctx, stop := chromedp.NewContext(allocator)
	DeferCleanup(stop)
	Expect(chromedp.Do(ctx)).To(Succeed())
	return &Browser{ctx: ctx}
}
