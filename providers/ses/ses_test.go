package ses_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/providers"
	"github.com/pabal-dev/pabal/providers/awsauth"
	"github.com/pabal-dev/pabal/providers/conformance"
	"github.com/pabal-dev/pabal/providers/email/emailtest"
	"github.com/pabal-dev/pabal/providers/ses"
	"github.com/pabal-dev/pabal/providers/ses/sesfake"
)

func TestSES(t *testing.T) {
	// The default chain is left with no way to this machine's identity, nor to any metadata address.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	RegisterFailHandler(Fail)
	RunSpecs(t, "ses")
}

var _ = conformance.Suite("ses", ses.Vendor, sesfake.New)

// Each spec has its own.
var (
	fake    *sesfake.Fake
	config  providers.Config
	request *providers.Request
	mail    emailtest.Mail
)

func setUp() {
	fake, config = sesfake.New(), conformance.NewConfig()
	fake.Configure(&config)
	request, mail = emailtest.FullRequest()
}

func open() *providers.Account { return conformance.Open(ses.Vendor, config) }

// dialNowhere fails with the address that was asked for.
func dialNowhere(_ context.Context, _, address string) (net.Conn, error) {
	return nil, errors.New(address)
}

var _ = Describe("sending", func() {
	BeforeEach(setUp)

	It("carries every field", func(ctx context.Context) {
		Expect(open().Send(ctx, request)).To(Equal(providers.Accepted(sesfake.MessageID, true)))
		Expect(fake.Arrivals()).To(HaveExactElements(SatisfyAll(
			HaveField("Mail", mail), HaveField("Recipients", append([]string{mail.To}, mail.CC...)))))
		Expect(fake.Received()).To(HaveExactElements(HaveField("Reference", request.Reference)))
	})

	It("makes requests that SES's own model takes", func(ctx context.Context) {
		var model smithyModel
		Expect(json.Unmarshal(conformance.VendorSpec("sesv2-sendemail.smithy.json"), &model)).To(Succeed())
		open().Send(ctx, request)
		open().Send(ctx, emailtest.NewRequest(2))
		Expect(fake.Arrivals()).To(HaveLen(2))
		for _, arrival := range fake.Arrivals() {
			model.expect("com.amazonaws.sesv2#SendEmailRequest", arrival.Request)
		}
	})

	DescribeTable("goes to the region's endpoint", func(ctx context.Context, region, address string) {
		config.Spec.SES.Region, config.Spec.SES.Endpoint, config.Dial = region, "", dialNowhere
		Expect(open().Send(ctx, request).Detail).To(HaveSuffix(address))
	},
		Entry(nil, "ap-northeast-2", " email.ap-northeast-2.amazonaws.com:443"),
		Entry(nil, "cn-north-1", " email.cn-north-1.amazonaws.com.cn:443"),
	)

	It("refuses a mail over the limit, and names it", func(ctx context.Context) {
		request.Email.Attachments[0].Data = make([]byte, 30_000_000)
		Expect(open().Send(ctx, request)).To(SatisfyAll(
			HaveField("Outcome", v1alpha1.OutcomeRejected), HaveField("Detail", ContainSubstring("limit is 40000000"))))
		Expect(fake.Sends()).To(BeZero())
	})

	DescribeTable("classes errors", func(ctx context.Context, status int, name, message string, outcome v1alpha1.Outcome, wait time.Duration) {
		config.Spec.SES.Endpoint = v1alpha1.URL(conformance.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			sesfake.Refuse(w, status, name, message+"\nThe signed headers")
		})).URL)
		Expect(open().Send(ctx, request)).To(Equal(
			providers.Result{Outcome: outcome, Code: name, Detail: "SES answered: " + message, RetryAfter: wait}))
	},
		Entry(nil, 400, "BadRequestException", "Illegal address", v1alpha1.OutcomeRejected, time.Duration(0)),
		Entry(nil, 400, "MessageRejected", "Email address is not verified.", v1alpha1.OutcomeAccountFault, time.Duration(0)),
		Entry(nil, 400, "LimitExceededException", "Too many", v1alpha1.OutcomeThrottled, time.Duration(0)),
		Entry(nil, 404, "NotFoundException", "No such configuration set", v1alpha1.OutcomeAccountFault, time.Duration(0)),
		Entry(nil, 429, "TooManyRequestsException", "Daily message quota exceeded.", v1alpha1.OutcomeThrottled, 10*time.Minute),
		Entry(nil, 500, "InternalFailure", "Unknown error", v1alpha1.OutcomeUnknown, time.Duration(0)),
		Entry(nil, 502, "BadGateway", "No reply", v1alpha1.OutcomeUnknown, time.Duration(0)),
		Entry(nil, 503, "ServiceUnavailable", "Try later", v1alpha1.OutcomeVendorError, time.Duration(0)),
	)

	It("awaits no report unless reports are set up", func(ctx context.Context) {
		config.Spec.SES.Reports, config.ReportURL = nil, ""
		Expect(open().Send(ctx, request)).To(HaveField("Outcome", v1alpha1.OutcomeAccepted))
		Expect(open().TakesReports()).To(BeFalse())
	})

	DescribeTable("is not ready", func(spoil func(), cause string) {
		spoil()
		Expect(ses.Vendor.Open(config)).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("for reports without a public URL", func() { config.ReportURL = "" }, providers.ErrNoPublicURL.Error()),
		Entry("with the secret for the id", func() { config.Secret[awsauth.AccessKeyIDKey] = []byte(sesfake.SecretAccessKey) }, awsauth.AccessKeyIDKey),
		Entry("with a wrapped token", func() { config.Secret[awsauth.SessionTokenKey] = []byte("first\nsecond") }, awsauth.SessionTokenKey),
	)
})

var _ = Describe("the operator's own identity", func() {
	BeforeEach(func() {
		setUp()
		config.Secret, config.InOperatorNamespace = nil, true
		GinkgoT().Setenv("AWS_ACCESS_KEY_ID", sesfake.AccessKeyID)
		GinkgoT().Setenv("AWS_SECRET_ACCESS_KEY", sesfake.SecretAccessKey)
		GinkgoT().Setenv("AWS_SESSION_TOKEN", "session-token")
	})

	It("serves a provider in the operator's namespace", func(ctx context.Context) {
		Expect(open().Send(ctx, request)).To(HaveField("Outcome", v1alpha1.OutcomeAwaitingReport))
	})

	It("does not serve a tenant", func() {
		config.InOperatorNamespace = false
		Expect(ses.Vendor.Open(config)).Error().To(MatchError(ContainSubstring("set secretRef")))
	})

	It("does not stand in for a misspelt key", func() {
		config.Secret = providers.Secret{"accessKey": []byte(sesfake.AccessKeyID)}
		Expect(ses.Vendor.Open(config)).Error().To(MatchError(ContainSubstring(awsauth.AccessKeyIDKey)))
	})

	It("is the account's fault if there is none", func(ctx context.Context) {
		GinkgoT().Setenv("AWS_ACCESS_KEY_ID", "")
		Expect(open().Send(ctx, request)).To(SatisfyAll(
			HaveField("Outcome", v1alpha1.OutcomeAccountFault), HaveField("Detail", ContainSubstring("AWS_EC2_METADATA_DISABLED"))))
		Expect(fake.Sends()).To(BeZero())
	})
})

type smithyModel struct {
	Shapes map[string]struct {
		Type    string
		Member  struct{ Target string }
		Members map[string]struct {
			Target string
			Traits map[string]json.RawMessage
		}
	}
}

// expect checks a value against a shape: its type, its members' exact names, and the required ones.
func (m *smithyModel) expect(name string, value json.RawMessage) {
	Expect(string(value)).NotTo(Equal("null"), name)
	switch shape := m.Shapes[name]; shape.Type {
	case "structure":
		var members map[string]json.RawMessage
		Expect(json.Unmarshal(value, &members)).To(Succeed(), name)
		for key, member := range shape.Members {
			if _, required := member.Traits["smithy.api#required"]; required {
				Expect(members).To(HaveKey(key), name)
			}
		}
		for key, member := range members {
			Expect(shape.Members).To(HaveKey(key), name)
			m.expect(shape.Members[key].Target, member)
		}
	case "list":
		var items []json.RawMessage
		Expect(json.Unmarshal(value, &items)).To(Succeed(), name)
		for _, item := range items {
			m.expect(shape.Member.Target, item)
		}
	case "blob":
		Expect(json.Unmarshal(value, new([]byte))).To(Succeed(), name)
	default:
		Expect(shape.Type).To(Equal("string"), name)
		Expect(json.Unmarshal(value, new(string))).To(Succeed(), name)
	}
}
