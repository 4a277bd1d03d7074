// Package timezone finds time zones by names that mean the same on every machine.
package timezone

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The host may have no zone files.
)

// ErrUnknown means that a text names no zone.
var ErrUnknown = errors.New("not the name of a time zone, such as Asia/Seoul or UTC")

var (
	// shape keeps out the other files in a host's folder of zones, such as localtime.
	shape = regexp.MustCompile(`^[A-Z][\w+-]{0,30}(/[A-Z][\w+-]{0,30}){0,2}$`)
	// found holds the zones that were asked for, since each search opens a file.
	found sync.Map
)

// Load returns a zone or ErrUnknown, and never the host's own.
func Load(name string) (*time.Location, error) {
	if zone, known := found.Load(name); known {
		return zone.(*time.Location), nil
	}
	if name == "Local" || !shape.MatchString(name) {
		return nil, ErrUnknown
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, ErrUnknown
	}
	found.Store(strings.Clone(name), zone)
	return zone, nil
}

// OrUTC is Load for a name that was checked before, or is empty.
func OrUTC(name string) *time.Location {
	if zone, err := Load(name); err == nil {
		return zone
	}
	return time.UTC
}
