package console_test

import (
	"fmt"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/pabal-dev/pabal/test/browser"
)

// page is a tab with the console in it. It must end without an exception or a breach of its policy.
type page struct{ *browser.Page }

func open(chromium *browser.Browser, link string) page {
	GinkgoHelper()
	p := page{chromium.Open(link)}
	DeferCleanup(func() { Expect(p.Problems()).To(BeEmpty()) })
	return p
}

func (p page) run(script string) {
	GinkgoHelper()
	Expect(browser.Eval[bool](p.Page, "{"+script+"}; true")()).To(BeTrue())
}

func (p page) visit(format string, args ...any) {
	GinkgoHelper()
	p.run(fmt.Sprintf("location.hash = %q", fmt.Sprintf(format, args...)))
}

func (p page) text(selector string) func() (string, error) {
	return browser.Eval[string](p.Page, fmt.Sprintf("[...document.querySelectorAll(%q)].map(found => found.innerText).join('\\n')", selector))
}

// shows waits until the elements say all of some texts.
func (p page) shows(selector string, texts ...string) {
	GinkgoHelper()
	var all []types.GomegaMatcher
	for _, text := range texts {
		all = append(all, ContainSubstring(text))
	}
	Eventually(p.text(selector)).Should(SatisfyAll(all...))
}

func (p page) count(selector string) func() (int, error) {
	return browser.Eval[int](p.Page, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

// click waits for the page to stand still, since it aims at a place and not at an element.
func (p page) click(selector string) {
	GinkgoHelper()
	p.settle()
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// settle waits until nothing is being loaded.
func (p page) settle() {
	GinkgoHelper()
	Eventually(browser.Eval[bool](p.Page, "Boolean(document.querySelector('main')) && !document.querySelector('[aria-busy]')")).MustPassRepeatedly(3).Should(BeTrue())
}
