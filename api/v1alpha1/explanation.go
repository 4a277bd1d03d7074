package v1alpha1

// Explanation is what one subscriber would get of a NotificationType, and why.
type Explanation struct {
	Subscriber string `json:"subscriber"`
	Type       string `json:"type"`
	// at is when the Notification is taken to be made.
	At         Time       `json:"at"`
	Locale     string     `json:"locale,omitempty"`
	Timezone   string     `json:"timezone,omitempty"`
	Deliveries []Foreseen `json:"deliveries"`
}

// Prospect is what would become of a delivery.
type Prospect string

// The prospects.
const (
	WouldSend     Prospect = "Send"
	WouldHold     Prospect = "Hold"
	WouldLeaveOut Prospect = "LeaveOut"
)

// Foreseen is a delivery that is only imagined.
type Foreseen struct {
	Channel Channel  `json:"channel"`
	To      string   `json:"to,omitempty"`
	Outcome Prospect `json:"outcome"`
	Reason  Reason   `json:"reason,omitempty"`
	Message string   `json:"message"`
	// until is when a hold would end, if that is known.
	Until    *Time  `json:"until,omitempty"`
	Provider string `json:"provider,omitempty"`
	// content is the text, or contentError says why the given variables make none.
	Content      *Content `json:"content,omitempty"`
	ContentError string   `json:"contentError,omitempty"`
}
