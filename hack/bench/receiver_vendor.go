package main

import (
	"encoding/json"
	"log"
	"net/http"
	"strings"
	"time"
)

// webhookCall is what a receiver that does more than count reads of a message.
type webhookCall struct {
	To, ReportURL string
	Attempt       int
}

// failATenth answers 503 to the first attempt for every tenth recipient.
func failATenth(w http.ResponseWriter, r *http.Request, seen *ledger) {
	var call webhookCall
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil || (call.Attempt == 1 && strings.Contains(call.To, "0@")) {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	seen.note([]byte(call.To))
}

// reporting tells of each message's delivery a moment later, with at most reporters calls at once.
func reporting(seen *ledger) http.HandlerFunc {
	const reporters, delay = 256, 100 * time.Millisecond
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: reporters}}
	owed := make(chan string, 1<<20)
	for range reporters {
		go func() {
			for url := range owed {
				request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"status": "delivered"}`))
				if err == nil {
					_, err = exchange(client, request)
				}
				if err != nil {
					log.Print("reporting: ", err)
				}
			}
		}()
	}
	return func(w http.ResponseWriter, r *http.Request) {
		var call webhookCall
		if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		seen.note([]byte(call.To))
		time.AfterFunc(delay, func() { owed <- call.ReportURL })
	}
}
