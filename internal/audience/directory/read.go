package directory

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/suppression"
	"github.com/pabal-dev/pabal/internal/postgres"
)

// withID joins the subscriber s who has an id. OFFSET 0 leaves the planner no way but one look-up for each.
func withID(id string) string {
	return `LATERAL (SELECT * FROM subscribers WHERE namespace = $1 AND id = ` + id + ` OFFSET 0) AS s`
}

func people(ctx context.Context, q postgres.Querier, parts Parts, from string, args ...any) (found []*Person, err error) {
	var scan scanner
	err = postgres.EachByIndex(ctx, q, func(rows pgx.Rows) error {
		person, err := scan.person(rows)
		found = append(found, person)
		return err
	}, `SELECT `+columns(parts)+` FROM `+from, args...)
	return found, err
}

// Load returns subscribers by id. Those that do not exist are absent.
func Load(ctx context.Context, q postgres.Querier, uid uuid.UUID, ids []string, parts Parts) (map[string]*Person, error) {
	byID := make(map[string]*Person, len(ids))
	if len(ids) == 0 {
		return byID, nil
	}
	found, err := people(ctx, q, parts, `unnest($2::text[]) AS wanted (id), `+withID("wanted.id"), postgres.UUID(uid), postgres.Storable(ids))
	for _, person := range found {
		byID[person.ID] = person
	}
	return byID, err
}

// Page returns the subscribers whose ids follow after, bytewise. next is empty at the end.
func Page(ctx context.Context, q postgres.Querier, uid uuid.UUID, after string, limit int, parts Parts) (page []*Person, next string, err error) {
	page, err = people(ctx, q, parts, `subscribers AS s WHERE namespace = $1 AND id > $2 ORDER BY id LIMIT $3`,
		postgres.UUID(uid), postgres.Text(after), limit+1)
	page, next = cut(page, limit, idOf)
	return page, next, err
}

// TopicPage is Page for those who follow a topic.
func TopicPage(ctx context.Context, q postgres.Querier, uid uuid.UUID, topic, after string, limit int, parts Parts) (page []*Person, next string, err error) {
	page, err = people(ctx, q, parts, `members AS m, `+withID("m.subscriber")+`
		WHERE m.namespace = $1 AND m.topic = $2 AND m.subscriber > $3 ORDER BY m.subscriber LIMIT $4`,
		postgres.UUID(uid), postgres.Text(topic), postgres.Text(after), limit+1)
	page, next = cut(page, limit, idOf)
	return page, next, err
}

func idOf(person *Person) string { return person.ID }

// cut ends a page that was read with one item to spare.
func cut[T any](items []T, limit int, key func(T) string) (page []T, next string) {
	if len(items) <= limit {
		return items, ""
	}
	return items[:limit], key(items[limit-1])
}

// TopicSize counts those who follow a topic.
func TopicSize(ctx context.Context, q postgres.Querier, uid uuid.UUID, topic string) (size int, err error) {
	err = postgres.EachByIndex(ctx, q, func(rows pgx.Rows) error { return rows.Scan(&size) },
		`SELECT count(*) FROM members WHERE namespace = $1 AND topic = $2`, postgres.UUID(uid), postgres.Text(topic))
	return size, err
}

// hasAddress is the condition of each channel's partial index.
var hasAddress = map[v1alpha1.Channel]string{
	v1alpha1.ChannelEmail:    `email <> '' AND lower(email) = lower(wanted.address COLLATE "C")`,
	v1alpha1.ChannelSMS:      `phone <> '' AND phone = wanted.address`,
	v1alpha1.ChannelAlimtalk: `phone <> '' AND phone = wanted.address`,
	v1alpha1.ChannelChat:     `chat <> '' AND chat = wanted.address`,
	v1alpha1.ChannelWebhook:  `webhook <> '' AND webhook = wanted.address`,
	v1alpha1.ChannelInApp:    `namespace = $1 AND id = wanted.address`,
}

// Holders finds who has each normalised address or token, in the order of their ids.
func Holders(ctx context.Context, q postgres.Querier, uid uuid.UUID, channel v1alpha1.Channel, addresses []string) (map[string][]*Person, error) {
	holders, spellings := map[string][]*Person{}, map[pgtype.UUID][]string{}
	if len(addresses) == 0 {
		return holders, nil
	}
	addresses = slices.Compact(slices.Sorted(slices.Values(postgres.Storable(addresses))))
	for _, address := range addresses {
		digest := suppression.Address{Channel: channel, To: address}.Digest()
		spellings[digest] = append(spellings[digest], address)
	}
	found, err := findHolders(ctx, q, uid, channel, addresses, slices.Collect(maps.Keys(spellings)))
	for _, person := range slices.CompactFunc(found, func(a, b *Person) bool { return a.ID == b.ID }) {
		for _, own := range AddressesOn(&person.Subscriber, channel) {
			for _, address := range spellings[suppression.Address{Channel: channel, To: own}.Digest()] {
				holders[address] = append(holders[address], person)
			}
		}
	}
	return holders, err
}

// HolderPage is Page for those who have a normalised address, on a channel that has no devices.
func HolderPage(ctx context.Context, q postgres.Querier, uid uuid.UUID, channel v1alpha1.Channel, address, after string, limit int, parts Parts) (
	page []*Person, next string, err error,
) {
	page, err = people(ctx, q, parts, withAddresses(hasAddress[channel])+` AND s.id > $3 ORDER BY s.id LIMIT $4`,
		postgres.UUID(uid), []string{address}, postgres.Text(after), limit+1)
	page, next = cut(page, limit, idOf)
	return page, next, err
}

func withAddresses(condition string) string {
	return `unnest($2::text[]) AS wanted (address), LATERAL (SELECT * FROM subscribers WHERE ` + condition + ` OFFSET 0) AS s WHERE s.namespace = $1`
}

func findHolders(ctx context.Context, q postgres.Querier, uid uuid.UUID, channel v1alpha1.Channel, addresses []string, digests []pgtype.UUID) ([]*Person, error) {
	if condition, ok := hasAddress[channel]; ok {
		return people(ctx, q, 0, withAddresses(condition)+` ORDER BY s.id`, postgres.UUID(uid), addresses)
	}
	return people(ctx, q, WithDevices, `unnest($2::uuid[]) AS wanted (digest),
		LATERAL (SELECT subscriber FROM devices WHERE digest = wanted.digest AND namespace = $1 OFFSET 0) AS d, `+withID("d.subscriber")+`
		ORDER BY s.id`, postgres.UUID(uid), digests)
}
