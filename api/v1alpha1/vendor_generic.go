package v1alpha1

// WebhookSettings posts each message to an HTTP endpoint. With a Secret, whose
// key signingSecret holds "whsec_" and base64, requests are signed as Standard Webhooks.
type WebhookSettings struct {
	// url receives the messages.
	URL URL `json:"url"`

	// reports makes a message wait until the receiver posts to its reportURL.
	// +optional
	Reports bool `json:"reports,omitempty"`
}

// SandboxSettings prints what would be sent, and sends nothing.
type SandboxSettings struct {
	// outcome is how every send turns out. The default is Accepted. A message can
	// ask for another with content.data.sandbox.
	// +kubebuilder:validation:Enum=Accepted;Delivered;NotReached;Throttled;AccountFault;VendorError;Rejected;BadAddress;Undelivered;Bounced;OptedOut;Unknown
	// +optional
	Outcome Outcome `json:"outcome,omitempty"`

	// reportAfter makes the sandbox asynchronous: it accepts a message, and reports
	// after this long that it was Delivered, Undelivered or Bounced.
	// +optional
	ReportAfter *Duration `json:"reportAfter,omitempty"`
}
