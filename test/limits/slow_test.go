package limits_test

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// slowPair tells how long the operator kept two requests that never end.
type slowPair struct{ inHeaders, inBody <-chan time.Duration }

// slowRequests has a pair for each address.
var slowRequests = map[string]slowPair{}

// beginSlowRequests lets their half minute pass while the other specs run.
func beginSlowRequests() {
	GinkgoHelper()
	for name, target := range map[string]struct{ method, url, bearer string }{
		"REST":   {"POST", rest("messages"), token},
		"public": {"PUT", operator.PublicURL + "/preferences", passOfKim()},
	} {
		address, err := url.Parse(target.url)
		Expect(err).NotTo(HaveOccurred())
		headers := fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: 1000\r\n", target.method, address.Path, address.Host, target.bearer)
		slowRequests[name] = slowPair{trickle(address.Host, headers+"X-Slow: "), trickle(address.Host, headers+"\r\n")}
	}
}

// trickle sends a text and then a space every second, and tells how long the connection lasted.
func trickle(address, text string) <-chan time.Duration {
	GinkgoHelper()
	began, lasted := time.Now(), make(chan time.Duration, 1)
	conn, err := net.Dial("tcp", address)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(conn.Close)
	go func() {
		for _, err := io.WriteString(conn, text); err == nil; _, err = io.WriteString(conn, " ") {
			time.Sleep(time.Second)
		}
	}()
	go func() {
		_, _ = io.Copy(io.Discard, conn) // A reset is an end too.
		lasted <- time.Since(began)
	}()
	return lasted
}

var _ = It("A request has 10 s for its headers and 30 s in all, however it trickles", SpecPriority(-1), func() {
	Expect(slowRequests).To(HaveLen(2))
	for name, request := range slowRequests {
		Eventually(request.inHeaders).Should(Receive(And(BeNumerically(">=", 10*time.Second), BeNumerically("<", 30*time.Second))), name)
		Eventually(request.inBody).Should(Receive(And(BeNumerically(">=", 30*time.Second), BeNumerically("<", time.Minute))), name)
	}
})
