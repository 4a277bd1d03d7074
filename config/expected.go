package config

import (
	"crypto/sha256"
	_ "embed" // For the operator's roles.
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed rbac/role.yaml
var operatorRoles string

// OperatorRules returns what the operator must be allowed everywhere, and in its own namespace.
func OperatorRules() (everywhere, atHome []rbacv1.PolicyRule, err error) {
	for document := range strings.SplitSeq(operatorRoles, "\n---\n") {
		var role rbacv1.Role // A ClusterRole has the same rules.
		if err := yaml.Unmarshal([]byte(document), &role); err != nil {
			return nil, nil, fmt.Errorf("reading the operator's roles: %w", err)
		}
		if role.Namespace == "" {
			everywhere = append(everywhere, role.Rules...)
		} else {
			atHome = append(atHome, role.Rules...)
		}
	}
	return everywhere, atHome, nil
}

// Digest tells the CRDs of two releases apart, however they were installed.
func Digest(crd *apiextensionsv1.CustomResourceDefinition) string {
	encoded, _ := json.Marshal(crd.Spec.Versions) // It came from JSON.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

// Digests returns the Digest of each CRD of this release, by name. The map must not be changed.
var Digests = sync.OnceValues(func() (map[string]string, error) {
	paths, err := fs.Glob(manifests, "crd/bases/*.yaml")
	digests := map[string]string{}
	for _, path := range paths {
		var crd apiextensionsv1.CustomResourceDefinition
		text, err := manifests.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(text, &crd)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
		digests[crd.Name] = Digest(&crd)
	}
	return digests, err
})
