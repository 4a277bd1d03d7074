// Package installation is what a replica tells `pabal doctor` about itself.
package installation

// Path is where the REST API serves the Facts.
const Path = "/v1/installation"

// Facts are what cannot be read from the cluster.
type Facts struct {
	User       string            `json:"user" doc:"Who the operator is to the cluster."`
	Groups     []string          `json:"groups"`
	Namespaces []string          `json:"namespaces,omitempty" doc:"Those that it watches, unless it watches all."`
	CRDs       map[string]string `json:"crds" doc:"A digest of each CRD that it was built with."`

	Leases      bool `json:"leases" doc:"False with --leader-elect=false."`
	PublicURL   bool `json:"publicURL" doc:"Whether --public-url is set."`
	HasDatabase bool `json:"hasDatabase"`
	DatabaseUp  bool `json:"databaseUp"`

	StoreBudget int64 `json:"storeBudget" doc:"In bytes."`
	StoreSpent  int64 `json:"storeSpent"`
}
