package directory

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/postgres"
)

// membershipsOf are the rows of the subscriber $2. The primary key is no way to them, so it is not offered the namespace.
const membershipsOf = `(SELECT ctid, namespace, topic FROM members WHERE subscriber = $2 OFFSET 0) AS own WHERE namespace = $1`

// Follow adds subscribers to a topic, whose name has passed CheckName. failures has ErrNotFound at the index of each that does not exist.
func Follow(ctx context.Context, tx pgx.Tx, uid uuid.UUID, topic string, ids []string) (failures []error, err error) {
	if failures, err = hold(ctx, tx, uid, ids, `FOR KEY SHARE`); err != nil {
		return nil, err
	}
	var topics, found []string
	for i, id := range ids {
		if failures[i] == nil {
			topics, found = append(topics, topic), append(found, id)
		}
	}
	return failures, join(ctx, tx, uid, topics, found)
}

// join adds each id to the topic at its index.
func join(ctx context.Context, tx pgx.Tx, uid uuid.UUID, topics, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `INSERT INTO members (namespace, topic, subscriber)
		SELECT $1, topic COLLATE "C", id COLLATE "C" FROM unnest($2::text[], $3::text[]) AS given (topic, id) ORDER BY 2, 3
		ON CONFLICT DO NOTHING`, postgres.UUID(uid), topics, ids)
	return err
}

// Unfollow takes subscribers out of a topic, if they are in it.
func Unfollow(ctx context.Context, tx pgx.Tx, uid uuid.UUID, topic string, ids []string) error {
	_, err := tx.Exec(ctx, `DELETE FROM members WHERE ctid = ANY (ARRAY(SELECT found.ctid FROM unnest($3::text[]) AS given (id), LATERAL (
		SELECT ctid FROM members WHERE namespace = $1 AND topic = $2 AND subscriber = given.id OFFSET 0) AS found))`,
		postgres.UUID(uid), topic, postgres.Storable(ids))
	return err
}

// TopicsOf returns a page of the topics that a subscriber follows, bytewise. next is empty at the end.
func TopicsOf(ctx context.Context, q postgres.Querier, uid uuid.UUID, id, after string, limit int) (page []string, next string, err error) {
	page, err = texts(ctx, q, `SELECT topic FROM `+membershipsOf+` AND topic > $3 ORDER BY topic LIMIT $4`,
		postgres.UUID(uid), id, postgres.Text(after), limit+1)
	page, next = cut(page, limit, func(topic string) string { return topic })
	return page, next, err
}

// Members is TopicsOf for the ids of those who follow a topic.
func Members(ctx context.Context, q postgres.Querier, uid uuid.UUID, topic, after string, limit int) (page []string, next string, err error) {
	page, err = texts(ctx, q, `SELECT subscriber FROM members WHERE namespace = $1 AND topic = $2 AND subscriber > $3 ORDER BY subscriber LIMIT $4`,
		postgres.UUID(uid), topic, postgres.Text(after), limit+1)
	page, next = cut(page, limit, func(id string) string { return id })
	return page, next, err
}

func texts(ctx context.Context, q postgres.Querier, sql string, args ...any) (all []string, err error) {
	err = postgres.EachByIndex(ctx, q, func(rows pgx.Rows) error {
		all = append(all, string(rows.RawValues()[0]))
		return nil
	}, sql, args...)
	return all, err
}
