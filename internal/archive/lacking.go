package archive

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

const selectVersions = `SELECT p.uid, o.version FROM unnest($1::timestamptz[], $2::uuid[]) AS p (created, uid),
	LATERAL (SELECT version FROM objects WHERE created = p.created AND uid = p.uid LIMIT 1) o`

// Lacking returns those of some live objects that a search would not show as they
// are now. It works on any replica, and asks only about what has changed since it last did.
func (a *Archive) Lacking(ctx context.Context, objects []*store.Object) ([]*store.Object, error) {
	const objectsPerQuery = 5000
	current := func(object *store.Object) bool {
		last, _ := object.Last()
		return object.Archived.Load() >= versionOf(last) && !a.pastRetention(object.Created)
	}
	doubtful := slices.DeleteFunc(slices.Clone(objects), current)
	for some := range slices.Chunk(doubtful, objectsPerQuery) {
		if err := a.noteVersions(ctx, some); err != nil {
			return nil, fmt.Errorf("reading what is archived: %w", err)
		}
	}
	return slices.DeleteFunc(doubtful, current), nil
}

func (a *Archive) noteVersions(ctx context.Context, objects []*store.Object) error {
	var wanted positions
	byUID := make(map[uuid.UUID]*store.Object, len(objects))
	for _, object := range objects {
		wanted.add(Position{Created: object.Created, UID: object.UID})
		byUID[object.UID] = object
	}
	return a.db.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		rows, err := postgres.Collect(ctx, tx, func(o *objectRow) []any { return []any{(*[16]byte)(&o.uid), &o.version} },
			selectVersions, wanted.created, wanted.uids)
		for _, row := range rows {
			byUID[row.uid].Archived.Store(row.version)
		}
		return err
	})
}
