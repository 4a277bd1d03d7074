package store

import (
	"context"
	"time"

	"github.com/pabal-dev/pabal/internal/delivery"
)

// Referred returns the object that a reference names, once this replica has seen the
// reference's claim. Its errors include ErrGone and ErrNotSeenYet.
func (s *Store) Referred(ctx context.Context, ref delivery.Reference) (*View, error) {
	object, err := s.await(ctx, ref, time.Now().Add(awaitObject))
	if err != nil {
		return nil, err
	}
	view, err := object.LastView()
	if err == nil && ref.Index < len(view.Records) {
		if record := &view.Records[ref.Index]; record.Claims < ref.Claim && !record.Phase.Finished() {
			return nil, ErrNotSeenYet
		}
	}
	return view, err
}
