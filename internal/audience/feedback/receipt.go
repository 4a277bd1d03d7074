package feedback

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience/reply"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/postgres"
)

const (
	maxReceiptBytes = 4096
	maxDetailLength = 64
)

// receipt is what an app posts.
type receipt struct {
	Event      string `json:"event"`
	Action     string `json:"action"`
	DeviceType string `json:"deviceType"`
	OSVersion  string `json:"osVersion"`
	AppVersion string `json:"appVersion"`
}

var events = map[string]archive.Event{
	"received": archive.Received, "delivered": archive.Received,
	"dismissed": archive.Received, // What was swiped away had arrived.
	"opened":    archive.Opened, "clicked": archive.Clicked,
}

func (s *Server) receipt(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", "OPTIONS, POST")
		reply.Refuse(w, huma.Error405MethodNotAllowed(`POST a receipt such as {"event": "opened"}`))
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxReceiptBytes)
	if status, err := s.takeReceipt(r); err != nil {
		reply.Refuse(w, huma.NewError(status, err.Error()))
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// takeReceipt returns no error only once the receipt is durable.
func (s *Server) takeReceipt(r *http.Request) (status int, err error) {
	of, ok := s.Links.VerifyReceipt(r.PathValue("token"))
	if !ok {
		return http.StatusForbidden, errors.New("this is not a receipt URL that was handed out")
	}
	body, err := io.ReadAll(r.Body)
	if errors.As(err, new(*http.MaxBytesError)) {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("a receipt may take %d bytes", maxReceiptBytes)
	} else if err != nil {
		return http.StatusBadRequest, errors.New("the body could not be read")
	}
	event, err := parseReceipt(body)
	if err != nil {
		return http.StatusBadRequest, err
	}
	if s.Recorder == nil {
		return http.StatusNotImplemented, postgres.ErrNotConfigured
	}
	ctx, cancel := context.WithTimeout(r.Context(), postgres.CallTimeout)
	defer cancel()
	// An app can try again, so it leaves the room in memory to opens and clicks.
	if event.Delivery = positionOf(of); !s.Recorder.DB.Up() || s.Recorder.Record(ctx, event) != nil {
		return http.StatusServiceUnavailable, errors.New("the receipt could not be stored: send it again later")
	}
	return 0, nil
}

func parseReceipt(body []byte) (archive.Engagement, error) {
	given, err := content.Decode[receipt](bytes.TrimPrefix(body, []byte("\uFEFF")))
	if err != nil {
		return archive.Engagement{}, fmt.Errorf(`a receipt is a JSON object of strings, such as {"event": "opened"}: %w`, err)
	}
	event, known := events[given.Event]
	if !known {
		return archive.Engagement{}, errors.New("event must be received, delivered, dismissed, opened or clicked")
	}
	for _, field := range [][2]string{
		{"action", given.Action}, {"deviceType", given.DeviceType}, {"osVersion", given.OSVersion}, {"appVersion", given.AppVersion},
	} {
		if utf8.RuneCountInString(field[1]) > maxDetailLength || strings.ContainsFunc(field[1], unicode.IsControl) {
			return archive.Engagement{}, fmt.Errorf("%s must be one line of at most %d characters", field[0], maxDetailLength)
		}
	}
	return archive.Engagement{Event: event, Action: given.Action, DeviceType: given.DeviceType, OSVersion: given.OSVersion, AppVersion: given.AppVersion}, nil
}
