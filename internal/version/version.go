// Package version says which Pabal this program is.
package version

import (
	"cmp"
	"runtime/debug"
)

// stamp is set by the linker, for the archives and the image.
var stamp string

// Get returns the stamp, or else what Go recorded of the module and its commit.
func Get() string {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.Main.Version
	}
	return cmp.Or(stamp, recorded, "(devel)")
}
