package preferences

import (
	"context"
	"maps"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/audience/marketing"
	"github.com/pabal-dev/pabal/internal/audience/pass"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// visitor is the holder of a subscriber's token, or of the link in an email.
type visitor struct {
	pass.Pass
	// link is nil for a token.
	link *marketing.Link
}

func visitorOf(link *marketing.Link) visitor {
	return visitor{link: link, Pass: pass.Pass{
		Namespace: link.Namespace, NamespaceUID: link.NamespaceUID, Subscriber: link.Subscriber, IssuedAt: link.SubscriberSince,
	}}
}

// find returns nil if the visitor's subscriber was deleted, even if there is a new one of that id.
func (v visitor) find(ctx context.Context, tx pgx.Tx) (*directory.Person, error) {
	people, err := directory.Load(ctx, tx, v.NamespaceUID, []string{v.Subscriber}, 0)
	if person := people[v.Subscriber]; person != nil && v.Covers(person.CreatedAt) {
		return person, err
	}
	return nil, err
}

// isElsewhere is true of a link in a mailbox that is not the person's, or no longer is. Whoever reads it may only unsubscribe.
func (v visitor) isElsewhere(person *directory.Person) bool {
	return v.link != nil && person.Email != "" && !strings.EqualFold(person.Email, v.link.Address)
}

// open makes a change, which may be nil, and returns the subscriber as they then are.
func (s *Server) open(ctx context.Context, v visitor, change *choices) (subscriber *v1alpha1.Subscriber, err error) {
	if s.DB == nil {
		return nil, postgres.ErrNotConfigured
	}
	var uid uuid.UUID
	if uid, err = s.DB.NamespaceUID(ctx, v.Namespace); err != nil {
		return nil, err
	} else if uid != v.NamespaceUID {
		return nil, pass.ErrRevoked
	}
	err = s.DB.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		person, err := v.find(ctx, tx)
		if person != nil && v.isElsewhere(person) {
			return pass.ErrRevoked
		}
		if person != nil && change != nil {
			if err := s.change(ctx, tx, v, change); err != nil {
				return err
			}
			person, err = v.find(ctx, tx)
		}
		if person != nil {
			subscriber = &person.Subscriber
		} else if err == nil {
			err = pass.ErrRevoked
		}
		return err
	})
	return subscriber, err
}

// change also lifts the opt-outs of a person who consents again, which would else outweigh that consent.
func (s *Server) change(ctx context.Context, tx pgx.Tx, v visitor, change *choices) error {
	var regained []suppression.Address
	var unsubscribes bool
	err := directory.Update(ctx, tx, v.NamespaceUID, v.Subscriber, func(subscriber *v1alpha1.Subscriber) error {
		before := maps.Clone(subscriber.Consent)
		if err := change.applyTo(subscriber, s.Types.In(v.Namespace)); err != nil {
			return err
		}
		for channel, consent := range subscriber.Consent {
			if consent.Marketing && !before[channel].Marketing {
				regained = append(regained, v.addressesOn(subscriber, channel)...)
			}
		}
		unsubscribes = v.link != nil && before[v1alpha1.ChannelEmail].Marketing && !subscriber.Consent[v1alpha1.ChannelEmail].Marketing
		return nil
	})
	if err == nil && unsubscribes {
		err = optOut(ctx, tx, v.link)
	}
	if err != nil {
		return err
	}
	return suppression.Lift(ctx, tx, v.NamespaceUID, suppression.OptedOut, regained)
}

func (v visitor) addressesOn(subscriber *v1alpha1.Subscriber, channel v1alpha1.Channel) (addresses []suppression.Address) {
	for _, to := range directory.AddressesOn(subscriber, channel) {
		addresses = append(addresses, suppression.Address{Channel: channel, To: to})
	}
	if v.link != nil && channel == v1alpha1.ChannelEmail {
		addresses = append(addresses, suppression.Address{Channel: channel, To: v.link.Address})
	}
	return addresses
}

// optOut holds for the address even after its subscriber was deleted.
func optOut(ctx context.Context, tx pgx.Tx, link *marketing.Link) error {
	person, err := visitorOf(link).find(ctx, tx)
	if err != nil {
		return err
	}
	var subscriber string
	if person != nil {
		subscriber = person.ID
	}
	address := suppression.Address{Channel: v1alpha1.ChannelEmail, To: link.Address}
	if err := marketing.OptOut(ctx, tx, link.NamespaceUID, subscriber, address, suppression.OptedOut); err != nil {
		return err
	}
	of := archive.Position{Created: link.Delivery.Created, UID: link.Delivery.UID, Index: link.Delivery.Index}
	return archive.Engage(ctx, tx, []archive.Engagement{{Delivery: of, Event: archive.OptedOut}})
}
