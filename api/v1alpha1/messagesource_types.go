package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MessageSource is a broker's topic or queue whose records are sent in its namespace.
//
// +genclient
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=source,categories=pabal
type MessageSource struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`
}

// MessageSourceList is a list of MessageSources.
//
// +kubebuilder:object:root=true
type MessageSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []MessageSource `json:"items"`
}
