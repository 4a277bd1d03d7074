package gate

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pabal-dev/pabal/internal/postgres"
)

// defaultPatience is how long a run keeps its room on a lane for an answer.
const defaultPatience = time.Second

var errSlow = fmt.Errorf("%w: it answers too slowly", postgres.ErrUnavailable)

// breaker spares every later run the wait, once the database has let one down.
type breaker struct {
	open atomic.Bool
	// patience is zero for the default.
	patience time.Duration
}

// ask runs a lookup, unless the breaker is open. One that times out opens it, and
// is repeated in the background until it is answered in time.
func ask[T any](ctx context.Context, db *postgres.DB, b *breaker, lookup func(context.Context, postgres.Querier) (T, error)) (T, error) {
	var none T
	if b.open.Load() {
		return none, errSlow
	}
	patience := cmp.Or(b.patience, defaultPatience)
	try := func() (answer T, timedOut bool, err error) {
		began := time.Now()
		err = db.Call(ctx, patience, func(ctx context.Context, pool *pgxpool.Pool) (err error) {
			answer, err = lookup(ctx, pool)
			return err
		})
		return answer, err != nil && time.Since(began) >= patience, err
	}
	answer, timedOut, err := try()
	if timedOut && b.open.CompareAndSwap(false, true) {
		go func() {
			defer b.open.Store(false)
			for slow := true; slow; {
				_, slow, _ = try()
			}
		}()
	}
	if err != nil {
		return none, err
	}
	return answer, nil
}
