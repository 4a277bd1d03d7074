package sqs

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/source"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/awsauth"
)

func TestSQS(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "SQS")
}

var _ = It("reads a reply only up to its limit", func(ctx context.Context) {
	var padding, calls atomic.Int64
	queue := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = io.WriteString(w, `{"Attributes": {"VisibilityTimeout": "30"}`+strings.Repeat(" ", int(padding.Load()))+`}`)
	}))
	DeferCleanup(queue.Close)
	broker, err := open(source.Config{
		Spec:   &v1alpha1.MessageSourceSpec{SQS: &v1alpha1.SQSSettings{QueueURL: v1alpha1.URL(queue.URL + "/1/orders"), Region: "us-east-1"}},
		Secret: providers.Secret{awsauth.AccessKeyIDKey: []byte(strings.Repeat("A", 20)), awsauth.SecretAccessKeyKey: []byte("secret")},
		Dial:   (&net.Dialer{}).DialContext,
	})
	Expect(err).NotTo(HaveOccurred())
	connection, err := broker.Connect(ctx)
	Expect(err).NotTo(HaveOccurred())
	connection.Close()

	padding.Store(largestReply)
	Expect(broker.Connect(ctx)).Error().To(MatchError(ContainSubstring("more than 32 MiB")))
	Expect(calls.Load()).To(BeEquivalentTo(2))
})

type doFunc func(*http.Request) (*http.Response, error)

func (f doFunc) Do(request *http.Request) (*http.Response, error) { return f(request) }

func TestRenewsEarlyEnoughToMissOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var renewals atomic.Int32
		web := doFunc(func(*http.Request) (*http.Response, error) {
			renewals.Add(1)
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
		})
		c := &connection{
			settings: &v1alpha1.SQSSettings{QueueURL: "https://sqs.example/1/orders"}, visibility: 30 * time.Second, open: map[int]*string{0: aws.String("receipt")},
			client: sqs.New(sqs.Options{Region: "us-east-1", HTTPClient: web}),
		}
		go c.keepHidden(t.Context())
		time.Sleep(c.visibility - time.Second)
		NewWithT(t).Expect(renewals.Load()).To(BeEquivalentTo(2))
	})
}
