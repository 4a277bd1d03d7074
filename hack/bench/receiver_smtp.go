package main

import (
	"bufio"
	"bytes"
	"net"
	"strconv"
)

// serveSMTP is a mail server that keeps nothing, so that the client is what is
// measured. Postfix and Exim offer each of its extensions by default.
func serveSMTP(connection net.Conn, seen *ledger) {
	defer connection.Close()
	in, out := bufio.NewReader(connection), bufio.NewWriter(connection)
	var recipient []byte
	for reply, inData := "220 bench\r\n", false; ; {
		if _, _ = out.WriteString(reply); in.Buffered() == 0 && out.Flush() != nil {
			return
		}
		line, err := in.ReadSlice('\n')
		if err != nil {
			return
		}
		reply = "250 ok\r\n"
		switch verb := string(line[:min(4, len(line))]); {
		case inData && verb == ".\r\n":
			inData = false
			seen.note(recipient)
		case inData:
			reply = ""
		case verb == "EHLO":
			reply = "250-bench\r\n250-PIPELINING\r\n250-8BITMIME\r\n250 CHUNKING\r\n"
		case verb == "RCPT":
			recipient = append(recipient[:0], line...)
		case verb == "DATA":
			reply, inData = "354 go on\r\n", true
		case verb == "BDAT":
			digits, last := bytes.CutSuffix(bytes.TrimSpace(line[4:]), []byte(" LAST"))
			size, sizeErr := strconv.Atoi(string(digits))
			if _, err := in.Discard(size); err != nil || sizeErr != nil {
				return
			}
			if last {
				seen.note(recipient)
			}
		case verb == "QUIT":
			reply = "221 bye\r\n"
		}
	}
}
