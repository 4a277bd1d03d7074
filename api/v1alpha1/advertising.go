package v1alpha1

// Advertising is what Korean law wants in every marketing text and push.
type Advertising struct {
	// sender is the advertiser's name, which follows "(광고)".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[^\r\n]+$`
	Sender string `json:"sender"`

	// contact is the advertiser's phone number or address. Leave it out if it is the number that the texts come from.
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`^[^\r\n]*$`
	// +optional
	Contact string `json:"contact,omitempty"`

	// optOutNumber is the toll-free number that takes opt-outs, such as "080-123-4567". Texts need it, and pushes do not.
	// +kubebuilder:validation:MaxLength=13
	// +kubebuilder:validation:Pattern=`^080-?[0-9]{3,4}-?[0-9]{4}$`
	// +optional
	OptOutNumber string `json:"optOutNumber,omitempty"`
}
