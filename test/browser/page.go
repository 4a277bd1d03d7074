package browser

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const actionTimeout = time.Minute

// Page is one tab.
type Page struct {
	// Context is for the calls of chromedp that have no method here.
	Context context.Context

	mu       sync.Mutex
	problems []string
}

// Open loads a URL in a new tab of 1280 by 800, which is closed when the spec ends.
func (b *Browser) Open(url string) *Page {
	GinkgoHelper()
	ctx, closeTab := chromedp.NewContext(b.ctx)
	DeferCleanup(closeTab)
	p := &Page{Context: ctx}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			// A request that fails is the page's to handle, and specs cause those on purpose.
			if message.IsException() || (message.Type == chromedp.ConsoleError && message.Source != "network") {
				p.mu.Lock()
				p.problems = append(p.problems, message.String())
				p.mu.Unlock()
			}
		}
	}()
	p.Do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url))
	return p
}

// Problems returns the exceptions, logged errors and breaches of the content security policy so far.
func (p *Page) Problems() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.problems)
}

func run[T any](p *Page, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(p.Context, actionTimeout)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Do runs actions that must succeed, such as chromedp.Click(chromedp.CSS("button")).
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	Expect(run(p, chromedp.Steps(actions...))).Error().NotTo(HaveOccurred())
}

// Eval reads a JavaScript expression, and awaits it if it is a promise. It returns a function, for Eventually and Consistently.
func Eval[T any](p *Page, expression string) func() (T, error) {
	return func() (T, error) { return run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise)) }
}

// Prefer sets the color scheme that the user prefers: light or dark.
func (p *Page) Prefer(scheme string) {
	GinkgoHelper()
	Expect(chromedp.Call(p.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})).Error().NotTo(HaveOccurred())
}

// Screenshot writes what is in view to <name>.png, if PABAL_SCREENSHOTS names a folder for it.
func (p *Page) Screenshot(name string) {
	GinkgoHelper()
	folder := os.Getenv("PABAL_SCREENSHOTS")
	if folder == "" {
		return
	}
	picture, err := run(p, chromedp.CaptureScreenshot())
	Expect(err).NotTo(HaveOccurred())
	Expect(os.MkdirAll(folder, 0o755)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644)).To(Succeed())
}
