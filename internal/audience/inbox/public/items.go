package public

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pabal-dev/pabal/internal/audience/inbox"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/audience/reply"
)

const defaultPage, maxPage = 20, 100

type page struct {
	Items []inbox.Item `json:"items"`
	// Next is the ?after= of the following page.
	Next inbox.ID `json:"next,omitzero"`
}

type count struct {
	Unread int `json:"unread"`
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, holder pass.Pass) error {
	query := r.URL.Query()
	after, err := optionalID("query.after", query.Get("after"), inbox.MaxID)
	if err != nil {
		return err
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPage)))
	if err != nil || limit < 1 || limit > maxPage {
		return badParameter("query.limit", fmt.Sprintf("give a number from 1 to %d", maxPage))
	}
	onlyUnread, err := strconv.ParseBool(cmp.Or(query.Get("unread"), strconv.FormatBool(query.Has("unread"))))
	if err != nil {
		return badParameter("query.unread", "give true or false")
	}

	var found page
	if err := s.open(r.Context(), holder, func(ctx context.Context, in inbox.Inbox) (err error) {
		found.Items, err = in.Before(ctx, after, onlyUnread, limit+1)
		return err
	}); err != nil {
		return err
	}
	if len(found.Items) > limit {
		found = page{Items: found.Items[:limit], Next: found.Items[limit-1].ID}
	}
	reply.JSON(w, found)
	return nil
}

func (s *Server) unread(w http.ResponseWriter, r *http.Request, holder pass.Pass) error {
	return s.countAfter(w, r, holder, func(context.Context, inbox.Inbox) error { return nil })
}

func (s *Server) markRead(w http.ResponseWriter, r *http.Request, holder pass.Pass) error {
	id, err := inbox.ParseID(r.PathValue("id"))
	if err != nil {
		return inbox.ErrNoItem
	}
	return s.countAfter(w, r, holder, func(ctx context.Context, in inbox.Inbox) error { return in.MarkRead(ctx, id) })
}

func (s *Server) markAllRead(w http.ResponseWriter, r *http.Request, holder pass.Pass) error {
	through, err := optionalID("query.through", r.URL.Query().Get("through"), inbox.MaxID)
	if err != nil {
		return err
	}
	return s.countAfter(w, r, holder, func(ctx context.Context, in inbox.Inbox) error { return in.MarkAllRead(ctx, 0, through) })
}

// countAfter answers with how many items a change leaves unread.
func (s *Server) countAfter(w http.ResponseWriter, r *http.Request, holder pass.Pass, change func(context.Context, inbox.Inbox) error) error {
	var state inbox.State
	err := s.open(r.Context(), holder, func(ctx context.Context, in inbox.Inbox) (err error) {
		if err = change(ctx, in); err == nil {
			state, err = in.State(ctx)
		}
		return err
	})
	if err == nil {
		reply.JSON(w, count{len(state.Unread)})
	}
	return err
}

func optionalID(location, text string, fallback inbox.ID) (inbox.ID, error) {
	if text == "" {
		return fallback, nil
	}
	id, err := inbox.ParseID(text)
	if err != nil {
		return 0, badParameter(location, err.Error())
	}
	return id, nil
}

func badParameter(location, advice string) error {
	return huma.Error422UnprocessableEntity(location+": "+advice, &huma.ErrorDetail{Location: location, Message: advice})
}
