package templates

import (
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

var textFilters = map[string]filter{
	"capitalize":    standardText("capitalize", 0, 0),
	"handleize":     standardText("handleize", 0, 0),
	"remove":        standardText("remove", 1, 1),
	"remove_first":  standardText("remove_first", 1, 1),
	"remove_last":   standardText("remove_last", 1, 1),
	"replace_first": standardText("replace_first", 2, 2),
	"replace_last":  standardText("replace_last", 2, 2),
	"strip_html":    standardText("strip_html", 0, 0),
	"truncate":      standardText("truncate", 0, 2),
	"truncatewords": standardText("truncatewords", 0, 2),
	"url_decode":    standardText("url_decode", 0, 0),

	"replace":     onText(2, 2, replace),
	"split":       onText(1, 1, split),
	"escape":      escaping(func(text string) string { return text }),
	"escape_once": escaping(html.UnescapeString),
	"url_encode": onText(0, 0, func(_ call, text string) (value, error) {
		return passage{{url.QueryEscape(text), fromURLEncode}}, nil
	}),

	"append":         joining(func(text, other passage) passage { return slices.Concat(text, other) }),
	"prepend":        joining(func(text, other passage) passage { return slices.Concat(other, text) }),
	"upcase":         eachPiece(strings.ToUpper),
	"downcase":       eachPiece(strings.ToLower),
	"strip_newlines": eachPiece(strings.NewReplacer("\r", "", "\n", "").Replace),
	"lstrip":         onPassage(trimStart),
	"rstrip":         onPassage(trimEnd),
	"strip":          onPassage(func(text passage) passage { return trimEnd(trimStart(text)) }),
	"newline_to_br":  {keepsOrigins: true, apply: newlineToBR},

	"default": {minArgs: 1, maxArgs: 2, keepsOrigins: true, shallow: true, apply: orDefault},
	"json":    {apply: func(c call) (value, error) { return toJSON(c.input) }},
}

func onText(minArgs, maxArgs int, apply func(call, string) (value, error)) filter {
	return filter{minArgs: minArgs, maxArgs: maxArgs, apply: func(c call) (value, error) {
		text, err := textOf(c.input)
		if err != nil {
			return nil, err
		}
		return apply(c, text)
	}}
}

func standardText(name string, minArgs, maxArgs int) filter {
	return remembered(onText(minArgs, maxArgs, func(c call, text string) (value, error) { return callStandard(name, text, c.args) }))
}

// replace pays for its result first, since that can be the square of its input.
func replace(c call, text string) (value, error) {
	old, replacement := c.text(0), c.text(1)
	if err := c.spendBytes(strings.Count(text, old) * len(replacement)); err != nil {
		return nil, err
	}
	return strings.ReplaceAll(text, old, replacement), nil
}

func split(c call, text string) (value, error) {
	separator := c.text(0)
	if err := c.spendBytes(strings.Count(text, separator) * itemBytes); err != nil {
		return nil, err
	}
	parts, err := callStandard("split", text, list{separator})
	if err != nil {
		return nil, err
	}
	items := list{}
	for _, part := range parts.([]string) {
		items = append(items, part)
	}
	return items, nil
}

// escaping leaves the values in html alone, since they are escaped when they are written.
func escaping(prepare func(string) string) filter {
	return filter{keepsOrigins: true, apply: func(c call) (value, error) {
		text, err := passageOf(c.input)
		text = slices.Clone(text)
		for i, p := range text {
			text[i].text = prepare(p.text)
			if p.origin == fromAuthor || c.field.format != asHTML {
				text[i].text = html.EscapeString(text[i].text)
			}
		}
		return text, err
	}}
}

func joining(join func(text, other passage) passage) filter {
	return filter{minArgs: 1, maxArgs: 1, keepsOrigins: true, apply: func(c call) (value, error) {
		text, err := passageOf(c.input)
		if err != nil {
			return nil, err
		}
		other, err := passageOf(c.args[0])
		return join(text, other), err
	}}
}

// onPassage hands change a copy, which it may alter.
func onPassage(change func(passage) passage) filter {
	return filter{keepsOrigins: true, apply: func(c call) (value, error) {
		text, err := passageOf(c.input)
		return change(slices.Clone(text)), err
	}}
}

func eachPiece(change func(string) string) filter {
	return onPassage(func(text passage) passage {
		for i := range text {
			text[i].text = change(text[i].text)
		}
		return text
	})
}

func trimStart(text passage) passage {
	for i := range text {
		if text[i].text = strings.TrimLeftFunc(text[i].text, unicode.IsSpace); text[i].text != "" {
			break
		}
	}
	return text
}

func trimEnd(text passage) passage {
	for i := range slices.Backward(text) {
		if text[i].text = strings.TrimRightFunc(text[i].text, unicode.IsSpace); text[i].text != "" {
			break
		}
	}
	return text
}

func newlineToBR(c call) (value, error) {
	text, err := passageOf(c.input)
	if err != nil {
		return nil, err
	}
	var broken passage
	for _, p := range text {
		for line := range strings.Lines(p.text) {
			if err := c.spendBytes(2 * itemBytes); err != nil {
				return nil, err
			}
			broken = append(broken, piece{strings.TrimRight(line, "\r\n"), p.origin})
			if strings.HasSuffix(line, "\n") {
				broken = append(broken, piece{"<br />\n", fromAuthor})
			}
		}
	}
	return broken, nil
}

func orDefault(c call) (value, error) {
	input := plain(c.input)
	if (emptiness{}).describes(input) || input == false && c.named("allow_false") != true {
		return c.args[0], nil
	}
	return c.input, nil
}
