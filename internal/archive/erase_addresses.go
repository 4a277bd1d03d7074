package archive

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/content"
)

// OwnAddress is the AddressTerm of an address, and the time in which it was one person's alone.
type OwnAddress struct {
	Channel v1alpha1.Channel `json:"channel"`
	Term    int64            `json:"term"`
	Since   time.Time        `json:"since"`
	Until   time.Time        `json:"until"`
}

// Covers reports whether the address meant that person in an object created at some time.
func (o OwnAddress) Covers(created time.Time) bool {
	return created.After(o.Since) && !created.After(o.Until)
}

// AddressTerm is the same for every spelling of an address.
func (a *Archive) AddressTerm(namespace string, channel v1alpha1.Channel, address string) int64 {
	return Term(namespace, FieldAddress, content.SearchKey(channel, address, a.options.DefaultRegion))
}

// copyTerm finds the emails that have an address in cc, which a search for its own deliveries must not.
func copyTerm(addressTerm int64) int64 { return ^addressTerm }

const (
	withWantedTerms = `SELECT DISTINCT d.created, d.uid, d.index
		FROM unnest(@terms::bigint[], @since::timestamptz[], @until::timestamptz[]) AS wanted (term, since, until),
		LATERAL (SELECT created, uid, index FROM terms WHERE term = wanted.term AND created > wanted.since AND created <= wanted.until OFFSET 0)`

	selectUnnamed = withWantedTerms + ` p, ` + unnamedAtP + ` AND channel <> 'inapp' LIMIT 1) d, ` + objectOfD + ` ORDER BY d.uid`
	selectCopied  = withWantedTerms + ` d, ` + objectOfD + ` ORDER BY d.uid`
)

// EraseAddresses is Erase for the deliveries to a person's addresses that name no
// subscriber. It also takes the addresses out of the cc of other people's email.
func (a *Archive) EraseAddresses(ctx context.Context, tx pgx.Tx, namespace string, uid uuid.UUID, addresses []OwnAddress) error {
	if len(addresses) == 0 {
		return nil
	}
	var terms, copyTerms []int64
	var since, until []time.Time
	for _, own := range addresses {
		terms, copyTerms = append(terms, own.Term), append(copyTerms, copyTerm(own.Term))
		since, until = append(since, own.Since), append(until, own.Until)
	}
	if err := eraseFound(ctx, tx, uid, selectUnnamed, pgx.NamedArgs{"terms": terms, "since": since, "until": until}, a.unnamedEraser(namespace, addresses)); err != nil {
		return err
	}
	return eraseFound(ctx, tx, uid, selectCopied, pgx.NamedArgs{"terms": copyTerms, "since": since, "until": until}, a.copyEraser(namespace, addresses))
}

// unnamedEraser passes over what was found only because a device's token, which an app chooses, is spelled like somebody else's address.
func (a *Archive) unnamedEraser(namespace string, addresses []OwnAddress) objectEraser {
	isTheirs := func(row *deliveryRow, entry *content.Entry) bool {
		for n := range row.record.Step + 1 {
			step := entry.Step(n)
			term := a.AddressTerm(namespace, step.Channel, step.To)
			if slices.ContainsFunc(addresses, func(own OwnAddress) bool {
				isDevice := own.Channel == v1alpha1.ChannelPush || own.Channel == v1alpha1.ChannelWebPush
				return own.Term == term && own.Covers(row.Created) && (!isDevice || own.Channel == step.Channel)
			}) {
				return true
			}
		}
		return false
	}
	return func(rows []deliveryRow, spec *v1alpha1.MessageSpec, lines [][]byte) (err error) {
		for i := 0; i < len(rows) && err == nil; i++ {
			entry := content.MessageEntry(spec)
			if rows[i].Index < len(lines) {
				entry = content.ResolveLine(&spec.DeliverySpec, lines[rows[i].Index])
			}
			if isTheirs(&rows[i], &entry) {
				err = eraseDeliveries(rows[i:i+1], spec, lines)
			}
		}
		return err
	}
}

func (a *Archive) copyEraser(namespace string, addresses []OwnAddress) objectEraser {
	return func(rows []deliveryRow, spec *v1alpha1.MessageSpec, lines [][]byte) error {
		isErased := func(term int64) bool {
			return slices.ContainsFunc(addresses, func(own OwnAddress) bool {
				return own.Channel == v1alpha1.ChannelEmail && copyTerm(own.Term) == term && own.Covers(rows[0].Created)
			})
		}
		eraseFrom := func(spec *v1alpha1.MessageSpec) {
			if spec.Email != nil {
				spec.Email.CC = slices.DeleteFunc(spec.Email.CC, func(address string) bool {
					return isErased(copyTerm(a.AddressTerm(namespace, v1alpha1.ChannelEmail, address)))
				})
			}
		}
		eraseFrom(spec)
		for i := range rows {
			row := &rows[i]
			if row.terms = slices.DeleteFunc(slices.Clone(row.terms), isErased); row.Index >= len(lines) {
				continue
			}
			own, err := content.DecodeSpec(lines[row.Index])
			if err != nil || own.Email == nil {
				continue // Of a line that does not decode, no cc was kept.
			}
			eraseFrom(&own)
			if lines[row.Index], err = json.Marshal(own); err != nil {
				return err
			}
		}
		return nil
	}
}
