package templates

import (
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	errInTag   = errors.New("a value may not be the name of a tag or an attribute: write &lt; for a less-than sign")
	errInCode  = errors.New("a value may not stand in an event handler or in srcdoc")
	errInStyle = errors.New("a value in a style may not hold quotes, brackets, semicolons or other CSS syntax")

	urlAttributes = []string{
		"href", "src", "background", "action", "formaction", "poster", "cite", "data", "longdesc", "xlink:href",
	}
)

// htmlWriter escapes each value for the place in the page where it lands.
type htmlWriter struct {
	*budget
	htmlPlace
	page []byte
	// linkHasValue is set while the attribute value being written is a URL with a value in it.
	linkHasValue bool
}

func joinHTML(r *renderer, text passage) (string, error) {
	w := htmlWriter{budget: &r.budget, page: r.scratch[:0]}
	for i, p := range text {
		var err error
		switch {
		case p.origin != fromAuthor:
			err = w.writeValue(p, following(text[i+1:]))
		case len(p.text) < longMarkup:
			w.page = append(w.page, p.text...)
		default:
			err = w.writeLong(p.text, r.stretchOf(p.text))
		}
		if err != nil {
			return "", err
		}
	}
	r.scratch = w.page
	if w.linkHasValue {
		if err := w.catchUp(); err != nil {
			return "", err
		}
	}
	return string(w.page), nil
}

// writeLong writes the author's markup, and follows only what lies around its stretch.
func (w *htmlWriter) writeLong(markup string, s stretch) error {
	if s.from == s.to {
		w.page = append(w.page, markup...)
		return nil
	}
	w.page = append(w.page, markup[:s.from]...)
	err := w.catchUp()
	if w.page = append(w.page, markup[s.from:]...); w.inPlainText() {
		w.read += s.to - s.from
	}
	return err
}

// catchUp follows what has been written, and checks a link once it is whole.
func (w *htmlWriter) catchUp() error {
	for {
		link, ended := w.advance(w.page)
		if !ended {
			return nil
		}
		if w.linkHasValue && hasUnsafeScheme(html.UnescapeString(string(link))) {
			return errUnsafeScheme
		}
		w.linkHasValue = false
	}
}

func (w *htmlWriter) writeValue(p piece, next rune) error {
	if err := w.catchUp(); err != nil {
		return err
	}
	escaped, err := w.escape(p, next)
	if err != nil {
		return err
	}
	w.page = append(w.page, escaped...)
	return w.spendBytes(len(escaped))
}

func (w *htmlWriter) escape(p piece, next rune) (string, error) {
	if p.text == "" {
		// An attribute left with no value at all would take the next attribute as its value.
		if w.state == beforeAttributeValue && unicode.IsSpace(next) {
			return `""`, nil
		}
		return "", nil
	}
	switch w.state {
	case inText:
		return html.EscapeString(p.text), nil
	case beforeAttributeValue:
		w.beginUnquoted()
		return w.escapeAttribute(p, next)
	case inAttributeValue:
		return w.escapeAttribute(p, next)
	case inScript:
		return escapePunctuation(p.text, " .-", `\u%04x`), nil
	case inStyle:
		return p.text, checkStyle(p.text)
	default:
		// Digits, as in <h{{ level }}>, cannot spell anything that runs.
		if strings.Trim(p.text, "0123456789") != "" {
			return "", errInTag
		}
		return p.text, nil
	}
}

func (w *htmlWriter) escapeAttribute(p piece, next rune) (text string, err error) {
	text = p.text
	switch {
	case hasPrefixFold(w.attribute, "on"), equalFold(w.attribute, "srcdoc"):
		return "", errInCode
	case equalFold(w.attribute, "style"):
		err = checkStyle(text)
	case slices.ContainsFunc(urlAttributes, func(name string) bool { return equalFold(w.attribute, name) }):
		before := w.page[w.start:]
		if err := w.spendBytes(len(before)); err != nil {
			return "", err
		}
		w.linkHasValue = true
		if next == rune(w.quote) {
			next = nothingFollows
		}
		text, err = urlPart(html.UnescapeString(string(before)), p, next)
	}
	if w.quote == 0 {
		return escapePunctuation(text, "./:%", "&#%d;"), err
	}
	return html.EscapeString(text), err
}

func checkStyle(text string) error {
	if strings.ContainsAny(text, "\"'()[]{}<>;*\\\r\n\f") || strings.Contains(strings.ToLower(text), "@import") {
		return errInStyle
	}
	if hasUnsafeScheme(text) {
		return errUnsafeScheme
	}
	return nil
}

// escapePunctuation writes in format every ASCII character that is not a letter, a digit or kept.
func escapePunctuation(text, kept, format string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if c >= utf8.RuneSelf || isLetter(c) || isDigit(c) || strings.IndexByte(kept, c) >= 0 {
			escaped.WriteByte(c)
		} else {
			fmt.Fprintf(&escaped, format, c)
		}
	}
	return escaped.String()
}
