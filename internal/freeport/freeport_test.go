package freeport_test

import (
	"net"
	"net/netip"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/freeport"
)

func TestFreePort(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "freeport")
}

var _ = It("hands out no port twice, and leaves each free to listen on", func() {
	// By chance alone, some five of so many would be repeats.
	const count = 500
	given := map[netip.AddrPort]bool{}
	for range count {
		address, err := freeport.Address()
		Expect(err).NotTo(HaveOccurred())
		listener, err := net.Listen("tcp", address.String())
		Expect(err).NotTo(HaveOccurred())
		Expect(listener.Close()).To(Succeed())
		given[address] = true
	}
	Expect(given).To(HaveLen(count))
})
