// Package config holds the manifests, and embeds those that `pabal install` applies.
package config

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

//go:embed crd/bases/*.yaml rbac/api_finder.yaml rbac/user_roles.yaml admission/managed_fields.yaml
var manifests embed.FS

const fieldOwner = client.FieldOwner("pabal-install")

// Install applies the operator's namespace, the CRDs, the users' roles and, where
// the cluster has its kind, the admission policy. It returns what it applied, once that is served.
func Install(ctx context.Context, config *rest.Config, namespace string) (applied []string, err error) {
	kube, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	if err := kube.Apply(ctx, corev1ac.Namespace(namespace), fieldOwner); err != nil {
		return nil, fmt.Errorf("creating the namespace %s: %w", namespace, err)
	}
	hasPolicy := true
	err = fs.WalkDir(manifests, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := manifests.ReadFile(path)
		if err != nil {
			return err
		}
		names, err := Apply(ctx, kube, bytes.ReplaceAll(text, []byte("namespace: pabal-system"), fmt.Appendf(nil, "namespace: %q", namespace)))
		if applied = append(applied, names...); meta.IsNoMatchError(err) && strings.HasPrefix(path, "admission/") {
			hasPolicy, err = false, nil
		}
		return err
	})
	for kind, spec := range policyProbes {
		if err == nil && hasPolicy {
			err = awaitPolicy(ctx, kube, namespace, kind, spec)
		}
	}
	return applied, err
}

// policyProbes has a valid spec for each kind that the admission policy covers.
var policyProbes = map[string]string{
	"Message":      `{channel: sms, to: x, template: x}`,
	"MessageBatch": `{channel: sms, template: x, entries: '{"to": "x"}'}`,
	"Notification": `{type: x, to: {topic: x}}`,
}

// awaitPolicy waits out the seconds in which the API server has the policy and not
// yet the kind's schema, and refuses every object of the kind.
func awaitPolicy(ctx context.Context, kube client.Client, namespace, kind, spec string) error {
	probe := fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {generateName: probe-}, spec: %s}", v1alpha1.SchemeGroupVersion, kind, spec)
	return eventually(ctx, func(ctx context.Context) bool {
		message := &unstructured.Unstructured{}
		err := yaml.Unmarshal(probe, message)
		message.SetNamespace(namespace)
		if err = cmp.Or(err, kube.Create(ctx, message, client.DryRunAll)); err != nil {
			return !apierrors.IsServiceUnavailable(err) // Any other refusal is not the policy's.
		}
		return len(message.GetManagedFields()) == 0
	})
}

func eventually(ctx context.Context, done func(context.Context) bool) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return done(ctx), nil
	})
}

// Apply applies each document of a manifest, and returns them as kind/name.
func Apply(ctx context.Context, kube client.Client, manifest []byte) (applied []string, err error) {
	for document := range strings.SplitSeq(strings.TrimPrefix(string(manifest), "---\n"), "\n---\n") {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), object); err != nil {
			return applied, err
		}
		name := strings.ToLower(object.GetKind()) + "/" + object.GetName()
		if err := kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), fieldOwner, client.ForceOwnership); err != nil {
			return applied, fmt.Errorf("applying %s: %w", name, err)
		}
		if plural, isCRD, _ := unstructured.NestedString(object.Object, "spec", "names", "plural"); isCRD {
			if err := awaitServed(ctx, kube, plural); err != nil {
				return applied, fmt.Errorf("waiting for %s: %w", name, err)
			}
		}
		applied = append(applied, name)
	}
	return applied, nil
}

// awaitServed goes by discovery, as clients do, which lists a kind a moment after it is established.
func awaitServed(ctx context.Context, kube client.Client, resource string) error {
	return eventually(ctx, func(context.Context) bool {
		_, err := kube.RESTMapper().KindFor(v1alpha1.SchemeGroupVersion.WithResource(resource))
		return err == nil
	})
}
