package smtp

import (
	"bytes"
	"strconv"
)

// stage is how far an attempt has come, which decides what a failure means.
type stage int

const (
	stageConnect stage = iota
	stageSender
	stageRecipient
	stageData
	// stageReceipt begins when the end of the data has left: from then on the server may have the mail.
	stageReceipt
)

// What textproto takes for the replies that let a transaction go on.
const (
	anySuccess = 2
	startData  = 354
)

// envelope is a mail with the addresses that the server is given.
type envelope struct {
	from, to string
	cc       []string
	data     []byte
}

// transaction submits one mail: in two round trips if the server offers PIPELINING, and in one if it is chunked.
type transaction struct {
	*connection
	*envelope
	// chunked is true if the data goes right behind the envelope.
	chunked bool

	// unsent are the commands that are still to be written, and unanswered counts those that have been.
	unsent     []string
	unanswered int

	stage     stage
	ccRefused bool
	// reusable is true once the connection is ready for another mail.
	reusable bool
}

// run returns the text with which the server accepted the mail. A refusal is a *textproto.Error.
func (t *transaction) run() (receipt string, err error) {
	t.stage, t.unsent = stageSender, t.commands()
	if t.chunked {
		err = t.runChunked()
	} else {
		err = t.runWithData()
	}
	if err != nil {
		return "", err
	}
	t.stage = stageReceipt
	_, receipt, err = t.text.ReadResponse(anySuccess)
	t.reusable = err == nil
	return receipt, err
}

// address has the server accept the sender and `to`.
func (t *transaction) address() error {
	if err := t.next(anySuccess); err != nil {
		return err
	}
	t.stage = stageRecipient
	err := t.next(anySuccess)
	t.reusable = leavesOpen(err) && t.abandon()
	return err
}

func (t *transaction) runWithData() error {
	if err := t.address(); err != nil {
		return err
	}
	t.stage = stageData
	for range t.cc {
		if err := t.next(anySuccess); leavesOpen(err) {
			t.ccRefused = true
		} else if err != nil {
			return err
		}
	}
	if err := t.next(startData); err != nil {
		return err
	}
	return t.writeData()
}

// writeData doubles the dots that begin a line, and adds the final one. textproto's
// DotWriter goes a byte at a time, and writes to the socket every 4 KB.
func (t *transaction) writeData() error {
	data := t.data
	if bytes.Contains(data, []byte("\n.")) {
		data = bytes.ReplaceAll(data, []byte("\n."), []byte("\n.."))
	}
	_, _ = t.text.W.Write(append(data, ".\r\n"...)) // Flush returns the writer's first error.
	return t.text.W.Flush()
}

func (t *transaction) commands() []string {
	sender := "MAIL FROM:<" + t.from + ">"
	if t.maxSize > 0 {
		sender += " SIZE=" + strconv.Itoa(len(t.data))
	}
	commands := append(make([]string, 0, len(t.cc)+3), sender, "RCPT TO:<"+t.to+">")
	for _, cc := range t.cc {
		commands = append(commands, "RCPT TO:<"+cc+">")
	}
	if t.chunked {
		return append(commands, "BDAT "+strconv.Itoa(len(t.data))+" LAST")
	}
	return append(commands, "DATA")
}

// next reads the reply to the next command, after writing as many as the server takes at once.
func (t *transaction) next(expected int) error {
	if t.unanswered == 0 {
		t.bufferCommands()
		if err := t.text.W.Flush(); err != nil {
			return err
		}
	}
	t.unanswered--
	_, _, err := t.text.ReadResponse(expected)
	return err
}

func (t *transaction) bufferCommands() {
	t.unanswered = 1
	if t.pipelining {
		t.unanswered = len(t.unsent)
	}
	for _, command := range t.unsent[:t.unanswered] {
		_, _ = t.text.W.WriteString(command)
		_, _ = t.text.W.WriteString("\r\n")
	}
	t.unsent = t.unsent[t.unanswered:]
}

// abandon gives up a mail whose `to` was refused, and reports whether the connection
// can take another. It cannot if the server took a cc and now waits for the data:
// only hanging up keeps the cc from getting a copy at every attempt.
func (t *transaction) abandon() bool {
	for ; t.unanswered > 0; t.unanswered-- {
		if code, _, err := t.text.ReadResponse(0); err != nil || code == startData {
			return false
		}
	}
	t.unsent = []string{"RSET"}
	return t.next(anySuccess) == nil
}

// leavesOpen reports whether an error is a refusal after which the server listens on.
func leavesOpen(err error) bool {
	reply, refused := asRefusal(err)
	return refused && reply.Code != codeClosing
}
