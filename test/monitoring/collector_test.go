package monitoring_test

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

type span struct {
	Name, Service     string
	Trace, ID, Parent string
	Failed            bool
	Attributes        map[string]string
}

// collector takes OTLP over HTTP and over gRPC.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	httpURL, grpcURL string

	mu    sync.Mutex
	spans []span
	raw   []byte
}

func startCollector() *collector {
	c := &collector{}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request otlp.ExportTraceServiceRequest
		if body, err := io.ReadAll(r.Body); err != nil || r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &request) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = c.Export(r.Context(), &request)
	}))
	DeferCleanup(web.Close)
	listener, server := must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer()
	otlp.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	DeferCleanup(server.Stop)
	c.httpURL, c.grpcURL = web.URL, "http://"+listener.Addr().String()
	return c
}

func (c *collector) Export(_ context.Context, request *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raw = append(c.raw, request.String()...)
	for _, resource := range request.ResourceSpans {
		var service string
		for _, attribute := range resource.Resource.Attributes {
			if attribute.Key == "service.name" {
				service = attribute.Value.GetStringValue()
			}
		}
		for _, scope := range resource.ScopeSpans {
			for _, s := range scope.Spans {
				attributes := map[string]string{}
				for _, attribute := range s.Attributes {
					attributes[attribute.Key] = attribute.Value.GetStringValue()
				}
				c.spans = append(c.spans, span{
					Name: s.Name, Service: service, Trace: hex.EncodeToString(s.TraceId), ID: hex.EncodeToString(s.SpanId),
					Parent: hex.EncodeToString(s.ParentSpanId), Failed: s.Status.GetCode() == tracev1.Status_STATUS_CODE_ERROR, Attributes: attributes,
				})
			}
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

// of reads a trace's spans of one name.
func (c *collector) of(trace, name string) func() []span {
	return func() []span {
		c.mu.Lock()
		defer c.mu.Unlock()
		return slices.DeleteFunc(slices.Clone(c.spans), func(s span) bool { return s.Trace != trace || s.Name != name })
	}
}

// only waits for a trace's one span of a name.
func (c *collector) only(trace, name string) span {
	GinkgoHelper()
	Eventually(c.of(trace, name)).Should(HaveLen(1))
	return c.of(trace, name)()[0]
}

func (c *collector) everything() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.raw)
}

// newCaller is a span of somebody else's, in a new trace.
func newCaller() span {
	ids := make([]byte, 24)
	rand.Read(ids)
	return span{Trace: hex.EncodeToString(ids[:16]), ID: hex.EncodeToString(ids[16:])}
}

func (s span) traceparent() string { return "00-" + s.Trace + "-" + s.ID + "-01" }
