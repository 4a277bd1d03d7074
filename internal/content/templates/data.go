package templates

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

// data is a JSON object cut at the strings that hold Liquid. What lies between
// them is copied byte for byte, so no number or key is ever rewritten.
type data struct {
	label string
	holes []hole
	rest  []byte
}

type hole struct {
	before []byte
	field  *field
}

func (c *variantCompiler) data(source *v1alpha1.Values) *data {
	d := &data{label: c.variant.label + ", data", rest: source.Raw}
	if len(source.Raw) == 0 {
		return d
	}
	if err := content.CheckDepth(d.label, source); err != nil {
		c.err = cmp.Or(c.err, err)
		return d
	}
	cut := 0
	decoder := json.NewDecoder(bytes.NewReader(source.Raw))
	decoder.UseNumber()
	err := walkStrings(decoder, []string{"data"}, func(path []string, text string, from, to int) {
		if hasLiquid(text) {
			quote := from + bytes.IndexByte(source.Raw[from:], '"')
			d.holes = append(d.holes, hole{source.Raw[cut:quote], c.field(shortPath(path), text, asText)})
			cut = to
		}
	})
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("%s: it is not valid JSON", d.label)
	}
	d.rest = source.Raw[cut:]
	return d
}

// walkStrings visits every string value, with the offsets between which it lies.
func walkStrings(decoder *json.Decoder, path []string, visit func(path []string, text string, from, to int)) error {
	from := decoder.InputOffset()
	token, err := decoder.Token()
	if text, isString := token.(string); isString {
		visit(path, text, int(from), int(decoder.InputOffset()))
	}
	if token != json.Delim('{') && token != json.Delim('[') {
		return err
	}
	for i := 0; decoder.More(); i++ {
		step := "[" + strconv.Itoa(i) + "]"
		if token == json.Delim('{') {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			step = fmt.Sprintf(".%.40s", key)
		}
		if err := walkStrings(decoder, append(path, step), visit); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// shortPath names a string in an error, however deep it lies.
func shortPath(path []string) string {
	const shown = 8
	if len(path) > shown {
		return "data…" + strings.Join(path[len(path)-shown:], "")
	}
	return strings.Join(path, "")
}

func (d *data) render(r *renderer) (*v1alpha1.Values, error) {
	var raw []byte
	for _, hole := range d.holes {
		text, err := hole.field.render(r)
		if err != nil {
			return nil, err
		}
		quoted, err := toJSON(text)
		if err != nil {
			return nil, err
		}
		raw = append(append(raw, hole.before...), quoted...)
		if len(raw)+len(d.rest) > maxDataBytes {
			return nil, fmt.Errorf("%s: the JSON is past the limit of %d KiB", d.label, maxDataBytes>>10)
		}
	}
	return &v1alpha1.Values{Raw: append(raw, d.rest...)}, nil
}
