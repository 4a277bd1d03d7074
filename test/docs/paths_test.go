package docs_test

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/test/harness"
)

// operation is a method, which may be unknown, and a path below a namespace.
type operation struct{ method, path string }

var (
	bareMethod = regexp.MustCompile(`^(GET|PUT|PATCH|POST|DELETE)$`)
	withMethod = regexp.MustCompile(`^(GET|PUT|PATCH|POST|DELETE) ([a-z][^ ?]*)`)
	withPrefix = regexp.MustCompile(`(/api)?/v1/namespaces/[^/\s]+/([a-z][^\s?"']*)`)
	parameter  = regexp.MustCompile(`\{\w+\}`)
)

// operations lists those that a page names. In "`PUT`, `DELETE a/b`" both are for a/b.
func (p *page) operations() (named []operation) {
	var methods []string
	for _, span := range p.spans {
		if bareMethod.MatchString(span) {
			methods = append(methods, span)
			continue
		}
		if parts := withMethod.FindStringSubmatch(span); parts != nil {
			for _, method := range append(methods, parts[1]) {
				named = append(named, operation{method, parts[2]})
			}
		}
		methods = nil
	}
	for _, b := range p.blocks {
		for _, parts := range withPrefix.FindAllStringSubmatch(b.text, -1) {
			if isKubernetes := parts[1] != ""; !isKubernetes {
				named = append(named, operation{path: parts[2]})
			}
		}
	}
	return named
}

// covers reports whether a described operation is the one that a page names.
func (o operation) covers(named operation) bool {
	pattern := regexp.MustCompile("^" + parameter.ReplaceAllString(o.path, "[^/]+") + "$")
	return (named.method == "" || named.method == o.method) && pattern.MatchString(named.path)
}

var _ = Describe("The REST API's description", func() {
	var described []operation
	BeforeEach(func() {
		text, err := harness.Fetch("http://" + apiAddress + "/openapi.json")
		Expect(err).NotTo(HaveOccurred())
		var description struct {
			Paths map[string]map[string]json.RawMessage
		}
		Expect(json.Unmarshal([]byte(text), &description)).To(Succeed())
		described = nil
		for path, methods := range description.Paths {
			for method := range methods {
				if below, namespaced := strings.CutPrefix(path, "/v1/namespaces/{namespace}/"); namespaced {
					described = append(described, operation{strings.ToUpper(method), below})
				}
			}
		}
		Expect(described).NotTo(BeEmpty())
	})

	It("has every path that the manual names", func() {
		var found faults
		for _, p := range pages {
			for _, named := range p.operations() {
				if !slices.ContainsFunc(described, func(o operation) bool { return o.covers(named) }) {
					found.note(p, named.method+" "+named.path, errors.New("there is no such operation"))
				}
			}
		}
		Expect(found).To(BeEmpty())
	})

	It("has no path that its page leaves out", func() {
		listed := pageAt("docs/rest.md").operations()
		Expect(slices.DeleteFunc(described, func(o operation) bool { return slices.ContainsFunc(listed, o.covers) })).To(BeEmpty())
	})
})
