// Package stats turns counts of deliveries into funnels and rates. It does no I/O.
package stats

import (
	"time"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// Report is the statistics of a namespace's deliveries that were registered in a period.
type Report struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Total covers every channel.
	Total Funnel `json:"total"`
	// Channels has a funnel for each channel, and Types one for each channel and category.
	Channels []Funnel `json:"channels"`
	Types    []Funnel `json:"types"`
	// Series has a point for every Step of the period, oldest first.
	Step   Step    `json:"step" enum:"hour,day"`
	Series []Point `json:"series"`
	// Failures are the reasons why queued deliveries failed, and LeftOut those why people were left out, commonest first.
	Failures []ReasonCount `json:"failures"`
	LeftOut  []ReasonCount `json:"leftOut"`
	// Providers counts each delivery for the provider of its deciding attempt, busiest first.
	Providers []ProviderCount `json:"providers"`
}

// Funnel says how far some deliveries got. Each is counted once at each stage that it passed.
type Funnel struct {
	Channel v1alpha1.Channel `json:"channel,omitempty"`
	// Category is the type of a Notification's deliveries.
	Category string `json:"category,omitempty"`

	// Queued is all but the LeftOut and the Duplicates.
	Queued int64 `json:"queued"`
	// Sent were taken by a vendor, even if they bounced or were not delivered.
	Sent      int64 `json:"sent"`
	Delivered int64 `json:"delivered"`
	Opened    int64 `json:"opened"`
	Clicked   int64 `json:"clicked"`
	// OptedOut includes complaints.
	OptedOut int64 `json:"optedOut"`
	// Pending have yet to end.
	Pending    int64 `json:"pending"`
	Failed     int64 `json:"failed"`
	LeftOut    int64 `json:"leftOut"`
	Duplicates int64 `json:"duplicates"`

	Rates Rates `json:"rates"`
}

// Rates go from 0 to 1, over only those deliveries that could tell. One that none could tell is nil.
type Rates struct {
	Delivery *float64 `json:"delivery" doc:"Sent of queued."`
	Reach    *float64 `json:"reach" doc:"Delivered of sent."`
	Open     *float64 `json:"open" doc:"Opened of delivered."`
	Click    *float64 `json:"click" doc:"Clicked of opened."`
	OptOut   *float64 `json:"optOut" doc:"Opted out of reached."`
}

// Step is the stretch of time that a point of a series stands for.
type Step string

// The steps.
const (
	StepHour Step = "hour"
	StepDay  Step = "day"
)

// Standing divides queued deliveries by where they stand now: a bounce is Failed, and not Sent.
type Standing struct {
	Sent    int64 `json:"sent"`
	Failed  int64 `json:"failed"`
	Pending int64 `json:"pending"`
}

// Point is the deliveries that were registered in the step that starts at Time.
type Point struct {
	Time time.Time `json:"time"`
	Standing
}

// ReasonCount is how many deliveries ended for a reason.
type ReasonCount struct {
	Reason v1alpha1.Reason `json:"reason"`
	// Message says the reason in a sentence.
	Message string `json:"message"`
	Count   int64  `json:"count"`
}

// ProviderCount is one provider's deliveries on one channel.
type ProviderCount struct {
	Provider string           `json:"provider"`
	Channel  v1alpha1.Channel `json:"channel"`
	Standing
}
