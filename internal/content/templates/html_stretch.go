package templates

import (
	"bytes"
	"strings"
)

const (
	// longMarkup is where following the author's markup for each recipient costs more than remembering it.
	longMarkup = 256
	// mostStretches bounds what one renderer remembers.
	mostStretches = 256
)

// stretch is a part of some markup that ends in plain text if it begins there. Most of a newsletter is one.
type stretch struct{ from, to int }

func (r *renderer) stretchOf(markup string) stretch {
	s, known := r.stretches[markup]
	if !known {
		if len(r.stretches) == mostStretches {
			clear(r.stretches)
		}
		s = findStretch(markup)
		r.stretches[markup] = s
	}
	return s
}

// findStretch goes from the end of one tag to the end of another, where nothing that comes next can change what was read.
func findStretch(markup string) stretch {
	from := strings.IndexByte(markup, '>') + 1
	s, page, place := stretch{from, from}, []byte(markup), htmlPlace{read: from}
	for {
		distance := bytes.IndexByte(page[place.read:], '>')
		if distance < 0 {
			return s
		}
		for end := place.read + distance + 1; place.read < end; {
			place.advance(page[:end])
		}
		if place.inPlainText() {
			s.to = place.read
		}
	}
}

func (p *htmlPlace) inPlainText() bool { return p.state == inText && !p.inComment }
