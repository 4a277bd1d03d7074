// Package marketing is what advertising must carry, and how a person gets out of it.
package marketing

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
)

// OptOut suppresses an address, and withdraws the consent on its channel of whoever
// has it, and of the subscriber if one is named. It may be repeated.
func OptOut(ctx context.Context, tx pgx.Tx, uid uuid.UUID, subscriber string, address suppression.Address, reason suppression.Reason) error {
	holders, err := directory.Holders(ctx, tx, uid, address.Channel, []string{address.To})
	if err != nil {
		return err
	}
	var ids []string
	if subscriber != "" {
		ids = append(ids, subscriber)
	}
	for _, holder := range holders[address.To] {
		ids = append(ids, holder.ID)
	}
	slices.Sort(ids) // The order in which everybody locks rows.
	for _, id := range slices.Compact(ids) {
		err := directory.Update(ctx, tx, uid, id, func(s *v1alpha1.Subscriber) error {
			SetConsent(s, address.Channel, v1alpha1.Consent{})
			return nil
		})
		if err != nil && !errors.Is(err, directory.ErrNotFound) {
			return err
		}
	}
	return suppression.Add(ctx, tx, uid, reason, []suppression.Address{address})
}

// SetConsent records what a person has just decided, for directory.Update.
func SetConsent(subscriber *v1alpha1.Subscriber, channel v1alpha1.Channel, consent v1alpha1.Consent) {
	if subscriber.Consent == nil {
		subscriber.Consent = map[v1alpha1.Channel]v1alpha1.Consent{}
	}
	consent.At = v1alpha1.NewTime(time.Now())
	subscriber.Consent[channel] = consent
}
