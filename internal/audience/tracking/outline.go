package tracking

import (
	"bytes"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// SkipAttribute on a link keeps it from being tracked.
const SkipAttribute = "data-pabal-untracked"

// maxTarget keeps a tracked link near the 2,000 characters past which mail programs break one.
const maxTarget = 1400

const htmlSpace = " \t\n\f\r"

// outline is where in an HTML text tracking goes. It is never changed.
type outline struct {
	text  string
	links []link
	// bodyEnd is where the last </body> starts, or else the end of the last whole token.
	bodyEnd int
}

// link is the value of an href, with its quotes.
type link struct {
	start, end int
	// target is the address as a browser reads it.
	target string
}

// outlineOf only finds places, so that every other byte can be copied as it is.
// Comments, and with them what only Outlook sees, are passed over.
func outlineOf(text string) *outline {
	o := &outline{text: text, bodyEnd: -1}
	tokens := html.NewTokenizer(strings.NewReader(text))
	for end := 0; ; {
		kind, start := tokens.Next(), end
		end += len(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			if o.bodyEnd < 0 {
				o.bodyEnd = start
			}
			return o
		case html.StartTagToken, html.SelfClosingTagToken:
			if tag := text[start:end]; isNamed(tag, "<a") || isNamed(tag, "<area") {
				o.addLink(tokens, start, tag)
			}
		case html.EndTagToken:
			if isNamed(text[start:end], "</body") {
				o.bodyEnd = start
			}
		default:
		}
	}
}

func isNamed(tag, opening string) bool {
	n := len(opening)
	return len(tag) > n && strings.IndexByte(htmlSpace+"/>", tag[n]) >= 0 && strings.EqualFold(tag[:n], opening)
}

func (o *outline) addLink(tokens *html.Tokenizer, at int, tag string) {
	var href []byte
	for found, more := false, true; more; {
		var name, value []byte
		switch name, value, more = tokens.TagAttr(); {
		case string(name) == SkipAttribute:
			return
		case string(name) == "href" && !found:
			href, found = value, true
		}
	}
	target := webAddress(href)
	if start, end := hrefIn(tag); target != "" && start < end {
		o.links = append(o.links, link{start: at + start, end: at + end, target: target})
	}
}

// webAddress is empty unless href is an http or https address that a redirect can carry.
func webAddress(href []byte) string {
	// Browsers pass over these, which templates often leave in a long link.
	target := strings.Map(func(r rune) rune {
		if r == '\t' || r == '\n' || r == '\r' {
			return -1
		}
		return r
	}, string(bytes.Trim(href, htmlSpace)))
	scheme, rest, _ := strings.Cut(target, "://")
	isWeb := strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http")
	// A byte that is not UTF-8 has become the replacement character.
	unfit := func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }
	if !isWeb || rest == "" || len(target) > maxTarget || strings.ContainsFunc(target, unfit) {
		return ""
	}
	return target
}

// hrefIn finds the first href's value in a whole start tag. The tokenizer tells what an attribute says, but not where.
func hrefIn(tag string) (start, end int) {
	until := func(from int, stops string) int { return from + max(strings.IndexAny(tag[from:], stops), 0) }
	past := func(from int, skipped string) int { return len(tag) - len(strings.TrimLeft(tag[from:], skipped)) }
	for at := past(until(0, htmlSpace+"/>"), htmlSpace+"/"); at < len(tag)-1; at = past(end, htmlSpace+"/") {
		nameEnd := until(at+1, htmlSpace+"/>=")
		start = past(nameEnd, htmlSpace)
		if end = start; tag[start] == '=' {
			start = past(start+1, htmlSpace)
			if end = until(start, htmlSpace+">"); tag[start] == '"' || tag[start] == '\'' {
				end = until(start+1, tag[start:start+1]) + 1
			}
		}
		if strings.EqualFold(tag[at:nameEnd], "href") {
			return start, end
		}
	}
	return 0, 0
}
