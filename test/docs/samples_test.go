package docs_test

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

var separator = regexp.MustCompile(`(?m)^---\n`)

// apply has the API server judge a YAML document that is an object, and reports whether it was one.
func apply(ctx context.Context, kube client.Client, document string) (bool, error) {
	var parsed any
	if err := yaml.UnmarshalStrict([]byte(document), &parsed); err != nil {
		return false, err
	}
	members, _ := parsed.(map[string]any)
	object := &unstructured.Unstructured{Object: members}
	if object.GetAPIVersion() == "" {
		if members["kind"] != nil || members["spec"] != nil || members["content"] != nil {
			return false, errors.New("write the whole object, so that it can be applied")
		}
		return false, nil
	}
	object.SetNamespace(metav1.NamespacePublic)
	err := kube.Create(ctx, object, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
	group := object.GroupVersionKind().Group
	if meta.IsNoMatchError(err) && strings.Contains(group, ".") && group != v1alpha1.SchemeGroupVersion.Group {
		AddReportEntry("not applied", object.GetKind()+" is another project's kind")
		return false, nil
	}
	return true, client.IgnoreAlreadyExists(err)
}

var _ = It("The API server takes every object in the manual", func(ctx context.Context) {
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(checkout, ".pabal", "kubeconfig"))
	Expect(err).NotTo(HaveOccurred())
	config.QPS = -1
	log.SetLogger(GinkgoLogr)
	kube, err := client.New(config, client.Options{})
	Expect(err).NotTo(HaveOccurred())

	var found faults
	objects := 0
	for _, p := range pages {
		for _, b := range p.blocks {
			if b.language != "yaml" {
				continue
			}
			for _, document := range separator.Split(b.text, -1) {
				isObject, err := apply(ctx, kube, document)
				if found.note(p, document, err); isObject {
					objects++
				}
			}
		}
	}
	Expect(found).To(BeEmpty())
	Expect(objects).To(BeNumerically(">", 10))
})
