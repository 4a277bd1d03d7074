package archive

import "github.com/google/uuid"

// Follows reports whether the writer has been told of an object.
func (a *Archive) Follows(uid uuid.UUID) bool {
	_, known := a.ledger.lookup(uid)
	return known
}
