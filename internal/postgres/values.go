package postgres

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

// ErrNoNamespace means that a namespace does not exist.
var ErrNoNamespace = errors.New("the namespace does not exist")

// NamespaceUIDs finds the UID that a namespace has now, or returns ErrNoNamespace.
type NamespaceUIDs func(ctx context.Context, name string) (uuid.UUID, error)

// NamespaceUID is what a namespace's rows belong to, so that a later one of its name inherits nothing.
func (db *DB) NamespaceUID(ctx context.Context, name string) (uuid.UUID, error) {
	return db.namespaces(ctx, name)
}

// Timestamp is NULL for the zero time.
func Timestamp(t time.Time) pgtype.Timestamptz {
	return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
}

// UUID spares pgx a uuid.UUID's detour through text.
func UUID(uid uuid.UUID) pgtype.UUID { return pgtype.UUID{Bytes: uid, Valid: true} }

// Text puts U+FFFD in the place of what a text column refuses.
func Text(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}
