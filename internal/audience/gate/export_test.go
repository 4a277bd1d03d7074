package gate

import "time"

// SetPatience is for a gate that is not in use yet. Zero is the default.
func (g *Gate) SetPatience(patience time.Duration) {
	g.suppressions.patience, g.people.patience = patience, patience
}
