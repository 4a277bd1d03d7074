// Package watched says which namespaces an operator serves.
package watched

import "slices"

// Namespaces is empty for an operator that serves them all.
//
// It sees no object of any other namespace, so what it finds of one in Postgres is not
// an orphan. That waits untouched for the day on which the namespace is served again.
type Namespaces []string

// Has reports whether a namespace is served.
func (n Namespaces) Has(name string) bool { return len(n) == 0 || slices.Contains(n, name) }
