package httpx_test

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/httpx"
)

var _ = DescribeTable("a call whose deadline passed while the process was paused sends nothing", func(ctx context.Context, overTLS bool) {
	var arrived atomic.Int32
	handler := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			arrived.Add(1)
		}
	})
	config, server := conformance.NewConfig(), conformance.Serve(handler)
	if overTLS {
		var ca []byte
		server, ca = conformance.ServeTLS(handler)
		config.Secret = providers.Secret{providers.CAKey: ca}
	}
	client, err := httpx.NewMultiplexed(config, server.URL)
	Expect(err).NotTo(HaveOccurred())
	defer client.Close()
	call := httpx.Request{URL: server.URL, Body: []byte("hello")}
	Expect(client.Do(ctx, call)).To(HaveField("OK()", true))

	Expect(client.Do(justWoken{ctx}, call)).Error().To(HaveOccurred())
	Expect(client.Do(ctx, call)).To(HaveField("OK()", true))
	Expect(arrived.Load()).To(BeEquivalentTo(2))
},
	Entry("over HTTP/1.1", false, SpecTimeout(time.Minute)),
	Entry("over HTTP/2", true, SpecTimeout(time.Minute)),
)

// justWoken is past its deadline, and its timer has yet to run.
type justWoken struct{ context.Context }

func (justWoken) Deadline() (time.Time, bool) { return time.Now().Add(-time.Minute), true }
