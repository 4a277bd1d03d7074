package templates

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// variant is the compiled text for one channel and locale. An empty field is nil.
type variant struct {
	label  string
	locale locale

	subject, body, html, url *field
	data                     *data
	alimtalk                 *alimtalk
	// names lists the variables that any field may read.
	names []string
	// subscriberFields are those of the variable subscriber that it may read.
	subscriberFields []string
}

// alimtalk is the compiled form of v1alpha1.Alimtalk.
type alimtalk struct {
	source    *v1alpha1.Alimtalk
	variables map[string]*field
	// links holds the fields of each button, in the order of linksOf.
	links [][]*field
}

func linksOf(button *v1alpha1.AlimtalkButton) []*string {
	return []*string{&button.MobileURL, &button.PCURL, &button.IOSScheme, &button.AndroidScheme}
}

var linkNames = []string{"mobileURL", "pcURL", "iosScheme", "androidScheme"}

// variantCompiler compiles a variant's fields and keeps the first error.
type variantCompiler struct {
	variant *variant
	err     error
}

func compileVariant(label string, source v1alpha1.TemplateVariant) (*variant, error) {
	locale, err := parseLocale(source.Locale)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	v := &variant{label: label, locale: locale}
	c := variantCompiler{variant: v}
	v.subject = c.field("subject", source.Subject, asSubject)
	v.body = c.field("body", source.Body, asText)
	v.html = c.field("html", source.HTML, asHTML)
	v.url = c.field("url", source.URL, asURL)
	if source.Data != nil {
		v.data = c.data(source.Data)
	}
	if source.Alimtalk != nil || source.Channel == v1alpha1.ChannelAlimtalk {
		v.alimtalk = c.alimtalk(cmp.Or(source.Alimtalk, &v1alpha1.Alimtalk{}))
	}
	return v, c.err
}

func (c *variantCompiler) field(name, source string, format *format) *field {
	if source == "" || c.err != nil {
		return nil
	}
	var f *field
	if f, c.err = compileField(c.variant.label+", "+name, source, format, &c.variant.locale); c.err == nil {
		c.variant.names = append(c.variant.names, f.program.names...)
		if slices.Contains(f.program.names, "subscriber") {
			c.variant.subscriberFields = append(c.variant.subscriberFields, subscriberFieldsIn(source)...)
		}
	}
	return f
}

func (c *variantCompiler) alimtalk(source *v1alpha1.Alimtalk) *alimtalk {
	a := &alimtalk{source: source, variables: map[string]*field{}}
	for _, name := range slices.Sorted(maps.Keys(source.Variables)) {
		a.variables[name] = c.field("alimtalk.variables."+name, source.Variables[name], asText)
	}
	for i := range source.Buttons {
		var links []*field
		for j, link := range linksOf(&source.Buttons[i]) {
			links = append(links, c.field(fmt.Sprintf("alimtalk.buttons[%d].%s", i, linkNames[j]), *link, asLink))
		}
		a.links = append(a.links, links)
	}
	return a
}

// render returns content that shares no memory that the caller could change.
func (v *variant) render(r *renderer, layouts []*variant) (content v1alpha1.Content, err error) {
	var bodyLayouts, htmlLayouts []*field
	for _, layout := range layouts {
		bodyLayouts, htmlLayouts = append(bodyLayouts, layout.body), append(htmlLayouts, layout.html)
	}
	if content.Subject, err = v.subject.render(r); err != nil {
		return content, err
	}
	if content.Body, err = v.body.render(r, bodyLayouts...); err != nil {
		return content, err
	}
	if content.HTML, err = v.html.render(r, htmlLayouts...); err != nil {
		return content, err
	}
	if content.URL, err = v.url.render(r); err != nil {
		return content, err
	}
	if v.data != nil {
		if content.Data, err = v.data.render(r); err != nil {
			return content, err
		}
	}
	if v.alimtalk != nil {
		content.Alimtalk, err = v.alimtalk.render(r)
	}
	return content, err
}

func (a *alimtalk) render(r *renderer) (rendered *v1alpha1.Alimtalk, err error) {
	rendered = a.source.DeepCopy()
	if len(a.variables) == 0 {
		rendered.Variables = r.variables.scalars()
		// SOLAPI refuses a dot in a name, and a file's column "No." must not fail a text that never uses it.
		maps.DeleteFunc(rendered.Variables, func(name, _ string) bool { return strings.Contains(name, ".") })
	}
	for name, f := range a.variables {
		if rendered.Variables[name], err = f.render(r); err != nil {
			return nil, err
		}
	}
	for i := range rendered.Buttons {
		for j, link := range linksOf(&rendered.Buttons[i]) {
			if *link, err = a.links[i][j].render(r); err != nil {
				return nil, err
			}
		}
	}
	return rendered, nil
}
