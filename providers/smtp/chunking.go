package smtp

import (
	"bytes"
	"time"
)

const (
	// chunkWait is how long a connection counts as just used. It is
	// far below the time after which a server or firewall gives up an idle connection.
	chunkWait = time.Second
	// maxChunk is where a round trip costs less than an upload for a refused address.
	maxChunk = 256 << 10
)

// canChunk reports whether the whole mail may leave before the server has answered
// any of it. The answer to the envelope is then no test of the connection, so that
// must have been in use a moment ago. And a cc would get a copy even if `to` is refused.
func (t *transaction) canChunk(justUsed bool) bool {
	return t.pipelining && t.chunking && justUsed && len(t.cc) == 0 &&
		len(t.data) <= maxChunk && !namesRecipient(t.data) && t.Quiet()
}

// namesRecipient reports whether a line could pass for the command that addresses a
// mail. Some servers read a chunk as commands once they have refused its envelope.
func namesRecipient(data []byte) bool {
	const verb = "rcpt"
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) >= len(verb) && bytes.EqualFold(line[:len(verb)], []byte(verb)) {
			return true
		}
	}
	return false
}

// runChunked writes the envelope and the data at once, with the BDAT of RFC 3030.
func (t *transaction) runChunked() error {
	t.bufferCommands()
	_, _ = t.text.W.Write(t.data) // Flush returns the writer's first error.
	if err := t.text.W.Flush(); err != nil {
		return err
	}
	err := t.address()
	if _, refused := asRefusal(err); !refused {
		// Servers hold their answers back until they have taken the data, so silence proves nothing.
		t.stage = stageReceipt
	}
	return err
}

// chunkNotUnderstood reports whether the command was refused, and not the mail. A
// firewall may pass on the server's offer of CHUNKING, and then garble the BDAT.
func (t *transaction) chunkNotUnderstood(err error) bool {
	const lastSyntaxCode = 504
	reply, refused := asRefusal(err)
	return refused && t.chunked && t.stage == stageReceipt && reply.Code >= 500 && reply.Code <= lastSyntaxCode
}
