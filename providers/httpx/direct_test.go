package httpx_test

import (
	"bufio"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/httpx"
	"github.com/pabal-dev/pabal/providers/socket"
)

// serveRaw answers every request with the same bytes, and never closes first.
func serveRaw(reply string) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(listener.Close)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				in := bufio.NewReader(conn)
				for request, err := http.ReadRequest(in); err == nil; request, err = http.ReadRequest(in) {
					_, _ = io.Copy(io.Discard, request.Body)
					_, _ = io.WriteString(conn, reply)
				}
			}()
		}
	}()
	return "http://" + listener.Addr().String()
}

var _ = Describe("calls over HTTP/1.1", func() {
	var (
		config providers.Config
		dials  atomic.Int32
		latest atomic.Pointer[socket.Socket]
	)
	BeforeEach(func() {
		config = conformance.NewConfig()
		dials.Store(0)
		config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := conformance.NewConfig().Dial(ctx, network, address)
			dials.Add(1)
			latest.Store(socket.New(conn))
			return conn, err
		}
	})
	open := func() *httpx.Client {
		client, err := httpx.New(config)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(client.Close)
		return client
	}
	post := func(address string) httpx.Request { return httpx.Request{URL: address, Body: []byte("hello")} }
	const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

	DescribeTable("share a connection only if the reply left it clean", func(ctx context.Context, reply string, connections int) {
		client, address := open(), serveRaw(reply)
		for range 2 {
			Expect(client.Do(ctx, post(address))).To(SatisfyAll(HaveField("Status", 200), HaveField("Body", BeEquivalentTo("ok"))))
		}
		Expect(dials.Load()).To(BeEquivalentTo(connections))
	},
		Entry("with a length", ok, 1),
		Entry("in chunks, with a trailer", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\nA: b\r\n\r\n", 1),
		Entry("after interim replies", "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"+ok, 1),
		Entry("that announces the end", strings.Replace(ok, "\r\n", "\r\nConnection: close\r\n", 1), 2),
		Entry("in HTTP/1.0", strings.Replace(ok, "1.1", "1.0", 1), 2),
		Entry("followed by one that nobody asked for", ok+"HTTP/1.1 408 Request Timeout\r\n\r\n", 2),
	)

	DescribeTable("do not read without end", func(ctx context.Context, reply string) {
		_, err := open().Do(ctx, post(serveRaw(reply+ok)))
		Expect(httpx.Failed(err)).To(SatisfyAll(HaveField("Outcome", v1alpha1.OutcomeUnknown), HaveField("Detail", ContainSubstring("longer than"))))
	},
		Entry("a header", "HTTP/1.1 200 OK\r\nA: "+strings.Repeat("b", 1<<20)),
		Entry("interim replies", strings.Repeat("HTTP/1.1 100 Continue\r\n\r\n", 10_000)),
	)

	DescribeTable("pass over a connection that the server closed while it was idle", func(ctx context.Context, overTLS bool) {
		var arrived atomic.Int32
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) }))
		DeferCleanup(server.Close)
		if overTLS {
			server.StartTLS()
			config.Secret = providers.Secret{providers.CAKey: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
		} else {
			server.Start()
		}
		client := open()
		for range 2 { // Over TLS, the first finds out that there is no HTTP/2.
			Expect(client.Do(ctx, post(server.URL))).To(HaveField("OK()", true))
		}
		server.CloseClientConnections()
		Eventually(latest.Load().Quiet, time.Minute).Should(BeFalse())
		Expect(client.Do(ctx, post(server.URL))).To(HaveField("OK()", true))
		Expect(arrived.Load()).To(BeEquivalentTo(3))
	}, Entry("without TLS", false), Entry("with TLS", true))

	It("stay on HTTP/2 where it is offered", func(ctx context.Context) {
		server, ca := conformance.ServeTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto) }))
		config.Secret = providers.Secret{providers.CAKey: ca}
		client := open()
		for range 2 {
			Expect(client.Do(ctx, post(server.URL))).To(HaveField("Body", BeEquivalentTo("HTTP/2.0")))
		}
	})

	It("send nothing with a header that would break the request, or after their end", func(ctx context.Context) {
		client, call := open(), post(serveRaw(ok))
		ended, cancel := context.WithCancel(ctx)
		cancel()
		_, err := client.Do(ended, call)
		Expect(httpx.Failed(err)).To(HaveField("Outcome", v1alpha1.OutcomeNotReached))
		call.Header = http.Header{"Webhook-Id": {"a\r\nOther: b"}}
		_, err = client.Do(ctx, call)
		Expect(httpx.Failed(err)).To(HaveField("Outcome", v1alpha1.OutcomeNotReached))
		Expect(dials.Load()).To(BeZero())
	})

	It("open a connection each in a burst, and keep them for the next", func(ctx context.Context) {
		const burst = 200
		var arrived sync.WaitGroup
		server := conformance.Serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			arrived.Done()
			arrived.Wait()
		}))
		client, failures := open(), make([]error, burst)
		arrived.Add(burst)
		var group sync.WaitGroup
		for i := range failures {
			group.Go(func() { _, failures[i] = client.Do(ctx, post(server.URL)) })
		}
		group.Wait()
		Expect(errors.Join(failures...)).To(Succeed())
		arrived.Add(1)
		Expect(client.Do(ctx, post(server.URL))).To(HaveField("OK()", true))
		Expect(dials.Load()).To(BeEquivalentTo(burst))
	}, SpecTimeout(time.Minute))
})
