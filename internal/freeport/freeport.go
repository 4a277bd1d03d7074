// Package freeport finds a loopback port for a program that is about to be started.
package freeport

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
)

// The range lies below the ports that systems hand out by themselves. One of
// those could go to an outgoing connection before the program listens on it.
const first, last = 10000, 32000

// reservations are UDP sockets on the ports that were handed out. They leave TCP free for
// the program, and tell every process that asks here that a port is spoken for.
var reservations sync.Map

// Address returns an address on 127.0.0.1 that nothing listens on.
// No process is given it again for as long as this one runs.
func Address() (address netip.AddrPort, err error) {
	for range 100 {
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(first+rand.IntN(last-first)))
		if err = reserve(address); err == nil {
			return address, nil
		}
	}
	return address, fmt.Errorf("finding a free port: %w", err)
}

func reserve(address netip.AddrPort) error {
	reservation, err := net.ListenPacket("udp", address.String())
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return errors.Join(err, reservation.Close())
	}
	reservations.Store(address, reservation)
	return listener.Close()
}
