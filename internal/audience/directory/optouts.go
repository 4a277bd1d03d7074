package directory

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
)

// partsToConsent is what it takes to know the addresses that a change grants consent for.
func partsToConsent(change *Change) Parts {
	if change.Consent[v1alpha1.ChannelPush].grants() || change.Consent[v1alpha1.ChannelWebPush].grants() {
		return WithDevices
	}
	return 0
}

func (r *record) addressesOn(channel v1alpha1.Channel) (addresses []suppression.Address) {
	for _, to := range AddressesOn(&r.Subscriber, channel) {
		addresses = append(addresses, suppression.Address{Channel: channel, To: to})
	}
	return addresses
}

// optOuts weighs grants of consent against the opt-outs of their addresses.
type optOuts struct {
	found map[suppression.Address][]suppression.Entry
	// overtaken has the time of the consent that ends an address's opt-out.
	overtaken map[suppression.Address]time.Time
}

// allow reports whether a grant is dated after the opt-outs of all the addresses.
func (o *optOuts) allow(grant consent, addresses []suppression.Address) bool {
	return !slices.ContainsFunc(addresses, func(address suppression.Address) bool {
		return slices.ContainsFunc(o.found[address], func(entry suppression.Entry) bool {
			return entry.Reason == suppression.OptedOut && (!grant.dated || !grant.at.After(entry.At))
		})
	})
}

// hear takes a caller's word on one channel, and reports whether it was a grant that is out of date.
// Such a grant is not stored: it would get today's date, and pass for news when it is written back.
func (o *optOuts) hear(r *record, channel v1alpha1.Channel, given GivenConsent, now time.Time) (stale bool) {
	stored, addresses := r.consent[channel], r.addressesOn(channel)
	next := stored.hearing(given, now)
	allowed := o.allow(next, addresses)
	if next.level > stored.level && !allowed {
		return true
	}
	if stored.yieldsTo(next) {
		stored, r.consent[channel] = next, next
	}
	if allowed && next.level != agreedToNothing && stored.level != agreedToNothing {
		for _, address := range addresses {
			if len(o.found[address]) > 0 {
				o.overtaken[address] = next.at
			}
		}
	}
	return next.level > stored.level || (given.grants() && !allowed)
}

func applyConsent(ctx context.Context, tx pgx.Tx, uid uuid.UUID, records map[string]*record, changes []*Change, now time.Time) (stale int, err error) {
	var granted []suppression.Address
	for _, change := range changes {
		for channel, given := range change.Consent {
			if given.grants() {
				granted = append(granted, records[change.ID].addressesOn(channel)...)
			}
		}
	}
	known := optOuts{overtaken: map[suppression.Address]time.Time{}}
	if known.found, err = suppression.FindAll(ctx, tx, uid, granted); err != nil {
		return 0, err
	}
	for _, change := range changes {
		for channel, given := range change.Consent {
			if known.hear(records[change.ID], channel, given, now) {
				stale++
			}
		}
	}
	return stale, suppression.LiftOptOuts(ctx, tx, uid, known.overtaken)
}
