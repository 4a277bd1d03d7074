package main

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"
)

// receiverCommand makes this program the receiver, so that it is a process of its
// own for Pabal and the baseline alike.
const receiverCommand = "receiver"

// tally is what the receiver has seen. Recipients are user<n>@example.com.
type tally struct {
	Requests int
	// FirstAt is when each recipient's first message arrived, in Unix nanoseconds.
	FirstAt map[int]int64
}

type ledger struct {
	mu sync.Mutex
	tally
}

func (l *ledger) note(text []byte) {
	// A random id may come first, and spell "user" too.
	before, _, _ := bytes.Cut(text, []byte("@"))
	l.noteNumber(string(before[len(bytes.TrimRight(before, "0123456789")):]))
}

func (l *ledger) noteNumber(digits string) {
	recipient, err := strconv.Atoi(digits)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Requests++
	if _, seen := l.FirstAt[recipient]; err == nil && !seen {
		l.FirstAt[recipient] = time.Now().UnixNano()
	}
}

func (l *ledger) recipients() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.FirstAt)
}

// serveReceiver prints its three addresses and its certificate, and serves until its input is closed.
func serveReceiver() {
	seen := &ledger{tally: tally{FirstAt: map[int]int64{}}}
	bodies := sync.Pool{New: func() any { return &bytes.Buffer{} }}
	mux := http.NewServeMux()
	send := func(_ http.ResponseWriter, r *http.Request) {
		body := bodies.Get().(*bytes.Buffer)
		defer bodies.Put(body)
		body.Reset()
		if _, err := body.ReadFrom(r.Body); err == nil {
			seen.note(body.Bytes())
		}
	}
	mux.HandleFunc("POST /send", send)
	mux.HandleFunc("POST /send/{delay}", func(w http.ResponseWriter, r *http.Request) {
		delay, _ := time.ParseDuration(r.PathValue("delay"))
		time.Sleep(delay)
		send(w, r)
	})
	mux.HandleFunc("POST /flaky", func(w http.ResponseWriter, r *http.Request) { failATenth(w, r, seen) })
	mux.HandleFunc("POST /reporting", reporting(seen))
	mux.HandleFunc("GET /await/{count}", func(_ http.ResponseWriter, r *http.Request) {
		for count, _ := strconv.Atoi(r.PathValue("count")); seen.recipients() < count && r.Context().Err() == nil; {
			time.Sleep(2 * time.Millisecond)
		}
	})
	mux.HandleFunc("GET /take", func(w http.ResponseWriter, _ *http.Request) {
		seen.mu.Lock()
		defer seen.mu.Unlock()
		_ = json.NewEncoder(w).Encode(seen.tally)
		seen.tally = tally{FirstAt: map[int]int64{}}
	})

	web, mail := listen(), listen()
	go func() { log.Fatal(http.Serve(web, mux)) }()
	go func() {
		for {
			connection, err := mail.Accept()
			if err != nil {
				log.Fatal(err)
			}
			go serveSMTP(connection, seen)
		}
	}()
	push := servePush(seen)
	fmt.Println(web.Addr(), mail.Addr(), push.URL, hex.EncodeToString(push.Certificate().Raw))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	return listener
}

// receiver is the other side of that process.
type receiver struct {
	web, mail, pushURL string
	// certificate is that of pushURL, in DER.
	certificate []byte
}

func (r *rig) startReceiver() error {
	var certificate string
	err := r.startServer([]string{receiverCommand}, &r.receiver.web, &r.receiver.mail, &r.receiver.pushURL, &certificate)
	if err == nil {
		r.receiver.certificate, err = hex.DecodeString(certificate)
	}
	return err
}

// startServer runs this program again as a server, and reads the addresses that it prints.
func (r *rig) startServer(args []string, addresses ...any) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self, args...)
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	if err != nil {
		return err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	r.atEnd(func() error {
		_ = input.Close()
		return command.Wait()
	})
	_, err = fmt.Fscan(output, addresses...)
	return err
}

func (r receiver) sendURL() string { return "http://" + r.web + "/send" }

// slowURL takes a while over each message.
func (r receiver) slowURL(delay time.Duration) string {
	if delay == 0 {
		return r.sendURL()
	}
	return r.sendURL() + "/" + delay.String()
}

// await returns once count different recipients have a message.
func (r receiver) await(ctx context.Context, count int) error {
	_, err := fetch(ctx, fmt.Sprintf("http://%s/await/%d", r.web, count))
	return err
}

// take empties the ledger, and fails unless each of count recipients got exactly one message.
func (r receiver) take(ctx context.Context, count int) (tally, error) {
	var seen tally
	body, err := fetch(ctx, "http://"+r.web+"/take")
	if err == nil {
		err = json.Unmarshal(body, &seen)
	}
	if err == nil && (len(seen.FirstAt) != count || seen.Requests != count) {
		err = fmt.Errorf("%d recipients got %d messages, and there should be %d of each", len(seen.FirstAt), seen.Requests, count)
	}
	return seen, err
}

// rate times send until count recipients have their message.
func (r receiver) rate(ctx context.Context, count int, send func() error) (float64, error) {
	began := time.Now()
	if err := send(); err != nil {
		return 0, err
	}
	if err := r.await(ctx, count); err != nil {
		return 0, err
	}
	took := time.Since(began)
	_, err := r.take(ctx, count)
	return float64(count) / took.Seconds(), err
}
