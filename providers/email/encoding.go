package email

import (
	"encoding/base64"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// lineLength is the most that a line of an encoded part may hold.
const lineLength = 76

var scratch = sync.Pool{New: func() any { return new([]byte) }}

func (m message) text(subtype, text string) {
	m.line("Content-Type: text/", subtype, "; charset=utf-8")
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	*buffer = appendWithCRLF((*buffer)[:0], text)
	// Quoted-printable triples Korean text, and base64 adds a third to any.
	if data := *buffer; countNonASCII(data) > len(data)/6 {
		m.base64(data)
	} else {
		m.quotedPrintable(data)
	}
}

// appendWithCRLF ends every line as mail does, whether it ended in LF, CR or both.
func appendWithCRLF(out []byte, text string) []byte {
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		if ended {
			line = strings.TrimSuffix(line, "\r")
		}
		if out = append(out, strings.ReplaceAll(line, "\r", "\r\n")...); ended {
			out = append(out, "\r\n"...)
		}
	}
	return out
}

func countNonASCII(data []byte) (count int) {
	for ; len(data) >= 8; data = data[8:] {
		count += bits.OnesCount64(binary.LittleEndian.Uint64(data) & 0x8080808080808080)
	}
	for _, c := range data {
		count += int(c >> 7)
	}
	return count
}

func (m message) base64(data []byte) {
	m.line("Content-Transfer-Encoding: base64\r\n")
	for chunk := range slices.Chunk(data, lineLength/4*3) {
		m.Write(append(base64.StdEncoding.AppendEncode(m.AvailableBuffer(), chunk), "\r\n"...))
	}
}

// printable holds the bytes that stand for themselves in quoted-printable.
var printable = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '='
	}
	table['\t'] = true
	return table
}()

// quotedPrintable encodes lines that end in CRLF. It copies runs, where
// mime/quotedprintable makes a call for each byte.
func (m message) quotedPrintable(data []byte) {
	m.line("Content-Transfer-Encoding: quoted-printable\r\n")
	for len(data) > 0 {
		var line []byte
		line, data = appendQuotedLine(m.AvailableBuffer(), data)
		m.Write(line)
	}
}

// appendQuotedLine encodes as much of data as fits on one line.
func appendQuotedLine(out, data []byte) (line, rest []byte) {
	const hexDigits, escapeLength = "0123456789ABCDEF", 3
	// The last column is kept for the = of a soft break.
	for end := len(out) + lineLength - 1; ; data = data[1:] {
		run := data[:min(len(data), end-len(out))]
		for i, c := range run {
			if !printable[c] {
				run = run[:i]
				break
			}
		}
		out, data = append(out, run...), data[len(run):]
		// Relays strip the blanks that end a line, so a soft break comes after those.
		endsBlank := len(run) > 0 && run[len(run)-1] <= ' '
		switch {
		case len(data) > 0 && data[0] == '\r' && !endsBlank:
			return append(out, "\r\n"...), data[2:]
		case len(data) == 0 || data[0] == '\r' || end-len(out) < escapeLength:
			return append(out, "=\r\n"...), data
		}
		out = append(out, '=', hexDigits[data[0]>>4], hexDigits[data[0]&0xf])
	}
}
