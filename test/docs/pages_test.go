package docs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/pabal-dev/pabal/test/harness"
)

// page is what can be checked of a Markdown file.
type page struct {
	// path is from the top of the checkout.
	path           string
	blocks         []block
	spans          []string
	links, anchors []string
}

type block struct{ language, text string }

func readPages() []*page {
	all := []*page{readPage("README.md")}
	Expect(fs.WalkDir(os.DirFS(harness.Root()), "docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			all = append(all, readPage(path))
		}
		return err
	})).To(Succeed())
	return all
}

func readPage(path string) *page {
	source, err := os.ReadFile(filepath.Join(harness.Root(), path))
	Expect(err).NotTo(HaveOccurred())
	p := &page{path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	Expect(ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{string(node.Language(source)), string(node.Lines().Value(source))})
		case *ast.CodeSpan:
			p.spans = append(p.spans, wordsOf(node, source))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.addAnchor(wordsOf(node, source))
		}
		return ast.WalkContinue, nil
	})).To(Succeed())
	return p
}

func wordsOf(node ast.Node, source []byte) (words string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words += wordsOf(child, source)
	}
	return words
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	plain := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := plain
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = fmt.Sprint(plain, "-", n)
	}
	p.anchors = append(p.anchors, anchor)
}

func pageAt(path string) *page {
	if i := slices.IndexFunc(pages, func(p *page) bool { return p.path == path }); i >= 0 {
		return pages[i]
	}
	return nil
}

func (p *page) follow(link string) error {
	target, err := url.Parse(link)
	if err != nil || target.IsAbs() {
		return err
	}
	path := p.path
	if target.Path != "" {
		path = filepath.Join(filepath.Dir(p.path), target.Path)
	}
	if _, err := os.Stat(filepath.Join(harness.Root(), path)); err != nil {
		return errors.New("there is no such file")
	}
	if other := pageAt(path); target.Fragment != "" && (other == nil || !slices.Contains(other.anchors, target.Fragment)) {
		return errors.New("there is no such heading")
	}
	return nil
}

var _ = It("Every link leads to a file, and to a heading of it", func() {
	var found faults
	Expect(pageAt("README.md").links).NotTo(BeEmpty())
	for _, p := range pages {
		for _, link := range p.links {
			found.note(p, link, p.follow(link))
		}
	}
	Expect(found).To(BeEmpty())
})
