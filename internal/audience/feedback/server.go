package feedback

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience/reply"
	"github.com/pabal-dev/pabal/internal/audience/tracking"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// keepPersonFor is the longest that somebody who clicks waits for the click to be stored.
const keepPersonFor = 200 * time.Millisecond

// pixel is a GIF of one transparent dot.
const pixel = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff!\xf9\x04\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"

// Server answers the URLs that package tracking hands out. It runs on every replica.
type Server struct {
	Links tracking.Links
	// Recorder is nil without a database. The links of earlier emails lead on all the same.
	Recorder *Recorder
}

// Register adds the routes to the public address.
func (s *Server) Register(mux *http.ServeMux) {
	mux.HandleFunc("GET "+tracking.OpenPath+"{token}", s.open)
	mux.HandleFunc("GET "+tracking.ClickPath+"{token}/{target}", s.click)
	mux.Handle(tracking.ReceiptPath+"{token}", reply.ToAnyOrigin(http.MethodPost, http.HandlerFunc(s.receipt)))
}

func (s *Server) open(w http.ResponseWriter, r *http.Request) {
	of, ok := s.Links.VerifyOpen(r.PathValue("token"))
	if !ok {
		http.NotFound(w, r)
		return
	}
	s.count(r, of, archive.Opened)
	w.Header().Set("Content-Type", "image/gif")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, pixel)
}

func (s *Server) click(w http.ResponseWriter, r *http.Request) {
	of, target, ok := s.Links.VerifyClick(r.PathValue("token"), r.PathValue("target"))
	if !ok {
		http.Error(w, "This link is incomplete, or too old to be followed.", http.StatusNotFound)
		return
	}
	s.count(r, of, archive.Clicked)
	w.Header().Set("Cache-Control", "no-store")
	// http.Redirect would take an address that browsers follow and Go cannot parse for a relative one.
	w.Header().Set("Location", asciiOnly(target))
	w.WriteHeader(http.StatusFound)
}

func asciiOnly(target string) string {
	const hex = "0123456789ABCDEF"
	escaped := make([]byte, 0, len(target))
	for _, c := range []byte(target) {
		if c <= ' ' || c > '~' {
			escaped = append(escaped, '%', hex[c>>4], hex[c&0xf])
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// count passes over HEAD, which is how link scanners ask.
func (s *Server) count(r *http.Request, of delivery.Reference, event archive.Event) {
	if r.Method == http.MethodGet && s.Recorder != nil {
		ctx, cancel := context.WithTimeout(r.Context(), keepPersonFor)
		defer cancel()
		_ = s.Recorder.Record(ctx, archive.Engagement{Delivery: positionOf(of), Event: event}) // A link works even if it cannot be counted.
	}
}

func positionOf(reference delivery.Reference) archive.Position {
	return archive.Position{Created: reference.Created, UID: reference.UID, Index: reference.Index}
}
