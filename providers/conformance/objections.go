package conformance

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/internal/delivery"
	"github.com/pabal-dev/pabal/providers"
)

// Objecting is a Reporting fake whose vendor passes on complaints and opt-outs.
type Objecting interface {
	// Object is what the vendor would post when the recipient of an accepted request objects.
	Object(request *providers.Request, objection delivery.Objection) providers.Callback
}

func (s *subject) describeObjections() {
	DescribeTable("passes on an objection, with no outcome", func(ctx context.Context, objection delivery.Objection) {
		account, request, _ := s.accept(ctx)
		Expect(account.ParseReports(ctx, s.fake.(Objecting).Object(request, objection))).To(HaveExactElements(SatisfyAll(
			HaveField("Objection", objection), HaveField("Outcome", BeEmpty()), HaveField("Reference", BeElementOf("", request.Reference)),
		)))
	}, Entry(nil, delivery.Complained), Entry(nil, delivery.Unsubscribed))
}
