package sender

import (
	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/delivery"
)

// Refusals hears of each send that a vendor refused because its recipient had opted out.
type Refusals interface {
	// Take is called before the refusal is stored, so that after a crash the vendor is asked again.
	Take(from delivery.Origin, attempt delivery.Reference)
}

func (s *Sender) noteRefusal(t *ticket, result delivery.Result) {
	if result.Outcome == v1alpha1.OutcomeOptedOut && s.Refusals != nil {
		s.Refusals.Take(t.run.provider.Origin(), t.run.view.Reference(t.index, t.claim))
	}
}
