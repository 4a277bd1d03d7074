// Apidoc prints docs/api.md, from the CRDs in the folder that it is given.
package main

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

const preface = `# API reference

<!-- Written by make generate, from the comments in api/v1alpha1. -->

The kinds of ` + "`pabal.dev/v1alpha1`" + `, all of which are namespaced. ` + "`kubectl explain`" + ` shows the same.
[Concepts](concepts.md) says how they fit together, and [Limits](limits.md) has the bounds that no schema can state.

`

func main() {
	crds, err := read(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(preface)
	for _, crd := range crds {
		fmt.Printf("- %s\n", link(crd.Spec.Names.Kind))
	}
	var written page
	for _, crd := range crds {
		kind, root := crd.Spec.Names.Kind, crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		fmt.Printf("\n## %s\n\n%s\n", kind, prose(root.Description))
		for _, part := range []string{"spec", "status"} {
			if section, has := root.Properties[part]; has {
				written.section(kind, part, section)
			}
		}
	}
}

// read puts Message and the kinds that are named after it first, since the others borrow its fields.
func read(folder string) (crds []apiextensionsv1.CustomResourceDefinition, err error) {
	files, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	if err != nil {
		return nil, err
	}
	crds = make([]apiextensionsv1.CustomResourceDefinition, len(files))
	for i, file := range files {
		text, err := os.ReadFile(file)
		if err = cmp.Or(err, yaml.Unmarshal(text, &crds[i])); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	slices.SortFunc(crds, func(a, b apiextensionsv1.CustomResourceDefinition) int {
		return cmp.Compare(strings.Replace(a.Spec.Names.Kind, "Message", " ", 1), strings.Replace(b.Spec.Names.Kind, "Message", " ", 1))
	})
	return crds, nil
}

// field is a row of the page.
type field struct {
	kind, path string
	schema     schema
}

// page is the rows so far, so that what several kinds share is described once.
type page []field

func (p *page) section(kind, part string, section schema) {
	fmt.Printf("\n| `%s` | Type | Values | |\n|---|---|---|---|\n", part)
	shared := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(section.Properties)) {
		f := field{kind, part + "." + name, section.Properties[name]}
		if first, found := p.find(func(o field) bool { return o.path == f.path && reflect.DeepEqual(o.schema, f.schema) }); found {
			shared[first.kind] = append(shared[first.kind], "`"+name+"`")
		} else {
			p.describe(f, slices.Contains(section.Required, name))
		}
	}
	for _, other := range slices.Sorted(maps.Keys(shared)) {
		fmt.Printf("| %s | | | As in %s. |\n", strings.Join(shared[other], ", "), link(other))
	}
}

func (p *page) describe(f field, required bool) {
	inner, prefix := members(f)
	twin, isRepeat := p.find(func(o field) bool {
		other, _ := members(o)
		return len(inner.Properties) > 1 && reflect.DeepEqual(other.Properties, inner.Properties)
	})
	description := strings.ReplaceAll(prose(f.schema.Description), "|", `\|`)
	if isRepeat {
		description += fmt.Sprintf(" Its fields are those of `%s` in %s.", twin.path, link(twin.kind))
	}
	_, shown, _ := strings.Cut(f.path, ".")
	fmt.Printf("| `%s` | %s | %s | %s |\n", shown, typeOf(f.schema), strings.Join(bounds(f.schema, required), "; "), description)
	if *p = append(*p, f); isRepeat {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(inner.Properties)) {
		p.describe(field{f.kind, prefix + name, inner.Properties[name]}, slices.Contains(inner.Required, name))
	}
}

func (p *page) find(matches func(field) bool) (field, bool) {
	if i := slices.IndexFunc(*p, matches); i >= 0 {
		return (*p)[i], true
	}
	return field{}, false
}

// members returns what has a field's members, which for a list is its item, and how their paths begin.
func members(f field) (schema, string) {
	if f.schema.Items != nil {
		return *f.schema.Items.Schema, f.path + "[]."
	}
	return f.schema, f.path + "."
}

func typeOf(s schema) string {
	switch {
	case s.Items != nil:
		return "list of " + typeOf(*s.Items.Schema)
	case s.AdditionalProperties != nil:
		return "map of " + typeOf(*s.AdditionalProperties.Schema)
	default:
		return cmp.Or(map[string]string{"date-time": "time", "duration": "duration", "byte": "base64"}[s.Format], s.Type)
	}
}

func bounds(s schema, required bool) (notes []string) {
	if required {
		notes = append(notes, "required")
	}
	choices := s.Enum
	if s.Items != nil {
		choices = s.Items.Schema.Enum
	}
	var values []string
	for _, choice := range choices {
		values = append(values, literal(choice))
	}
	if len(values) > 0 {
		notes = append(notes, strings.Join(values, ", "))
	}
	if s.Default != nil {
		notes = append(notes, "default "+literal(*s.Default))
	}
	if s.Minimum != nil {
		notes = append(notes, fmt.Sprintf("at least %.0f", *s.Minimum))
	}
	if s.Maximum != nil {
		notes = append(notes, fmt.Sprintf("at most %.0f", *s.Maximum))
	}
	if s.MaxLength != nil {
		notes = append(notes, fmt.Sprintf("up to %d characters", *s.MaxLength))
	}
	if most := cmp.Or(s.MaxItems, s.MaxProperties); most != nil {
		notes = append(notes, fmt.Sprintf("up to %d", *most))
	}
	return notes
}

func literal(value apiextensionsv1.JSON) string {
	return "`" + strings.Trim(string(value.Raw), `"`) + "`"
}

func link(kind string) string { return fmt.Sprintf("[%s](#%s)", kind, strings.ToLower(kind)) }

// prose makes one line of a comment, in which <batch> is no tag unless it is quoted as code.
func prose(comment string) string {
	parts := strings.Split(strings.Join(strings.Fields(comment), " "), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", "&lt;", "*", `\*`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
