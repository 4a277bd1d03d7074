package delivery

import "time"

// Report is a vendor's later word on the attempt that a reference names.
type Report struct {
	Reference Reference
	// To takes the reference's place in an objection that names only a phone number.
	To string
	Result
}

// Origin is the provider that a report came from.
type Origin struct {
	Namespace string
	Name      string
	// MayBeShared is true for a provider in the operator's namespace.
	MayBeShared bool
	Vendor      Vendor
}

// TakeReport applies a report on a delivery in the given namespace. It counts only from
// the provider that was claimed. The answer is false if there is no such attempt.
func (r *Record) TakeReport(p *Policy, namespace string, report Report, from Origin, now time.Time) bool {
	attempt, found := r.Reported(namespace, report.Reference, from)
	if found {
		r.Learn(p, attempt.Claim, report.Result, from.Vendor, now)
	}
	return found
}

// Reported returns the attempt that a reference names, if it was claimed for the provider that reports.
func (r *Record) Reported(namespace string, reference Reference, from Origin) (Attempt, bool) {
	provider := ProviderID{Name: from.Name, Shared: from.Namespace != namespace}
	if provider.Shared && !from.MayBeShared {
		return Attempt{}, false
	}
	for _, attempt := range r.Attempts {
		if uint16(attempt.Claim) == uint16(reference.Claim) && attempt.Provider == provider {
			return attempt, true
		}
	}
	return Attempt{}, false
}
