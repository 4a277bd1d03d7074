package rest_test

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/client"
	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("The Go client", Ordered, ContinueOnFailure, func() {
	var operator *harness.Operator
	var receiver *harness.Receiver
	var pabal *client.Client
	var tenant *harness.Tenant
	hello := client.Text("sms", "+821012345678", "Hello")

	BeforeAll(func() { operator = cluster.StartOperator() })
	BeforeEach(func() {
		tenant, receiver, _ = newTeam(operator)
		config := rest.AnonymousClientConfig(cluster.Config)
		config.BearerToken = tenant.Token("pabal-sender")
		var err error
		pabal, err = client.New(config, tenant.Namespace)
		Expect(err).NotTo(HaveOccurred())
	})

	It("waits for the end, even of a Message that is deleted at once", func(ctx context.Context) {
		fleeting := hello
		fleeting.TTLAfterFinished = v1alpha1.NewDuration(0)
		Expect(pabal.Send(ctx, fleeting, client.Wait())).To(HaveField("Status", harness.BeAccepted()))

		receiver.AnswerAll(http.StatusBadRequest)
		Expect(pabal.Send(ctx, hello)).To(HaveField("Status.Phase", v1alpha1.PhasePending))
		_, err := pabal.Send(ctx, hello, client.Wait())
		Expect(err).To(SatisfyAll(BeAssignableToTypeOf(&client.FailedError{}), HaveField("Reason", v1alpha1.ReasonRejected)))
	})

	It("sends a named message once", func(ctx context.Context) {
		variables := client.Variables(struct{ Z, A uint64 }{1 << 63, 1})
		for range 2 {
			Expect(pabal.Send(ctx, hello, variables, client.Named("order-1"), client.Wait())).To(HaveField("Status", harness.BeAccepted()))
		}
		Expect(pabal.Send(ctx, hello, client.Named("order-1"))).Error().To(MatchError(client.ErrNameTaken))
		Expect(receiver.IDs()).To(ConsistOf("order-1"))
	})

	It("compares a sensitive text until it is erased", func(ctx context.Context) {
		first, second := client.Text("sms", "+821012345678", "1111"), client.Text("sms", "+821012345678", "2222")
		first.Sensitive, second.Sensitive = true, true
		Expect(pabal.Send(ctx, first, client.Named("sent"))).Error().To(Succeed())
		Eventually(pabal.Send).WithArguments(ctx, first, client.Named("sent")).Should(HaveField("Spec.Content", BeNil()))

		first.SendAt = v1alpha1.NewTime(time.Now().Add(time.Hour))
		second.SendAt = first.SendAt
		Expect(pabal.Send(ctx, first, client.Named("waiting"))).Error().To(Succeed())
		Expect(pabal.Send(ctx, second, client.Named("waiting"))).Error().To(MatchError(client.ErrNameTaken))
	})

	It("returns the stored Message when it stops waiting", func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		config := rest.CopyConfig(cluster.Config)
		config.Wrap(func(server http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				if request.URL.Query().Has("watch") {
					defer cancel()
				}
				return server.RoundTrip(request)
			})
		})
		impatient, err := client.New(config, tenant.Namespace)
		Expect(err).NotTo(HaveOccurred())
		message, err := impatient.Send(ctx, client.Template("sms", "+821012345678", "absent"), client.Wait())
		Expect(err).To(MatchError(context.Canceled))
		Expect(message.Status.Phase).To(Equal(v1alpha1.PhasePending))
	})

	It("connects as kubectl does", func(ctx context.Context) {
		GinkgoT().Setenv("KUBECONFIG", cluster.Kubeconfig)
		connected, err := client.Connect()
		Expect(err).NotTo(HaveOccurred())
		cluster.Tenant("default")
		Expect(connected.Send(ctx, hello)).To(HaveField("Namespace", "default"))
	})
})
