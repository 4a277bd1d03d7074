package archive

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/internal/postgres"
	"github.com/pabal-dev/pabal/internal/store"
)

// Locate names the object of a reference, if it is archived.
func (a *Archive) Locate(ctx context.Context, ref delivery.Reference) (key store.Key, found bool, err error) {
	err = a.db.Transact(ctx, postgres.CallTimeout, func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, `SELECT kind, namespace_name, name FROM objects WHERE created = $1 AND uid = $2`, ref.Created, postgres.UUID(ref.UID)).
			Scan(&key.Kind, &key.Namespace, &key.Name)
	})
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return key, false, fmt.Errorf("looking for an archived object: %w", err)
	}
	return key, err == nil, nil
}
