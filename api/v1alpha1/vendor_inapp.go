package v1alpha1

// InAppSettings puts each message into the inbox of the subscriber whose id is its address.
type InAppSettings struct{}
