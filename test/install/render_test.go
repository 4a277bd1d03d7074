package install_test

import (
	"maps"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const policyAPI = "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy"

func templateArgs(more ...string) []string {
	return append([]string{"template", "pabal", inConfig("chart"), "--namespace=pabal-system", "--kube-version=1.32.0"}, more...)
}

func render(values string, more ...string) map[string]*unstructured.Unstructured {
	GinkgoHelper()
	return objectsIn(outputOf(helm("", values, templateArgs(more...)...)))
}

// expectSame overlooks what only marks an object for one of the tools.
func expectSame(chart, bases map[string]*unstructured.Unstructured) {
	GinkgoHelper()
	Expect(slices.Sorted(maps.Keys(chart))).To(ConsistOf(slices.Sorted(maps.Keys(bases))))
	for name, object := range chart {
		for _, o := range []*unstructured.Unstructured{object, bases[name]} {
			unstructured.RemoveNestedField(o.Object, "metadata", "labels", "app.kubernetes.io/instance")
			unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "helm.sh/resource-policy")
			unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "kustomize.toolkit.fluxcd.io/prune")
			if len(o.GetLabels()) == 0 {
				o.SetLabels(nil)
			}
		}
		Expect(object.Object).To(BeComparableTo(bases[name].Object), "%s differs: has `make generate` been run?", name)
	}
}

var _ = Describe("The chart", func() {
	It("passes Helm's linter", func() {
		Expect(outputOf(helm("", "", "lint", "--strict", inConfig("chart")))).To(ContainSubstring("0 chart(s) failed"))
	})

	It("installs the same as the Kustomize bases", func() {
		bases := objectsIn(kustomize("default"))
		for _, folder := range []string{"foundation", "admission", "monitoring"} {
			maps.Copy(bases, objectsIn(kustomize(folder)))
		}
		delete(bases, "Namespace/pabal-system")
		expectSame(render("monitoring: {serviceMonitor: true, rules: true, dashboard: true}", policyAPI), bases)
	})

	It("leaves out what a cluster may not have", func() {
		Expect(render("")).NotTo(HaveKey(MatchRegexp("^(MutatingAdmissionPolicy|ServiceMonitor|PrometheusRule|HTTPRoute|Ingress)")))
	})

	It("routes only to the public address", func() {
		objects := render("public: {httpRoute: {host: pabal.example.com, parentRefs: [{name: edge}]}}")
		route := objects["HTTPRoute/pabal-system/pabal-public"]
		Expect(route.Object["spec"]).To(HaveKeyWithValue("rules", ConsistOf(HaveKeyWithValue("backendRefs", ConsistOf(
			map[string]any{"name": "pabal-public", "port": 8082.0})))))
		Expect(objects["Service/pabal-system/pabal-public"].Object["spec"]).To(HaveKeyWithValue("ports", ConsistOf(
			map[string]any{"name": "public", "port": 8082.0, "targetPort": "public"})))
		Expect(string(must(objects["Deployment/pabal-system/pabal"].MarshalJSON()))).To(ContainSubstring("--public-url=https://pabal.example.com"))
	})

	It("keeps a namespace's name as text", func() {
		Expect(render(`watchNamespaces: ["no"]`, "--namespace=123")).To(SatisfyAll(
			HaveKey("Deployment/123/pabal"), HaveKey("RoleBinding/123/pabal-operator-watch"), HaveKey("RoleBinding/no/pabal-operator-watch"),
			Not(HaveKey("ClusterRoleBinding/pabal-operator")), Not(HaveKey(ContainSubstring("pabal-system")))))
	})

	DescribeTable("refuses values that are wrong, and names them", func(values, named string) {
		refused := finish(helm("", values, templateArgs()...))
		Expect(refused).To(gexec.Exit(1))
		Expect(refused.Err).To(gbytes.Say("(?s)schema.*" + named))
	},
		Entry(nil, "watchNamespace: [shop]", "watchNamespace"),
		Entry(nil, `watchNamespaces: ["shop,bank"]`, "watchNamespaces"),
		Entry(nil, "shards: 257", "shards"),
		Entry(nil, "allowDestinations: [10.0.0.1]", "allowDestinations"),
		Entry(nil, "public: {url: pabal.example.com}", "url"),
		Entry(nil, "public: {httpRoute: {host: pabal.example.com}}", "parentRefs"),
		Entry(nil, `oidc: {issuerURL: "https://id.example.com", clientID: pabal}`, "api/url"),
	)
})

var _ = Describe("Argo CD's health checks", func() {
	It("cover every kind", func() {
		var keys []string
		for _, crd := range objectsIn(kustomize("crd")) {
			kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
			keys = append(keys, healthKey(kind))
		}
		Expect(keys).To(HaveLen(len(must(filepath.Glob(inConfig("crd/bases/*.yaml"))))))
		Expect(slices.Collect(maps.Keys(loadHealthChecks()))).To(ConsistOf(keys))
	})
})

var _ = Describe("An overlay's namespace", func() {
	It("reaches every mention of the operator's", func() {
		Expect(kustomize("samples/overlays/public")).To(SatisfyAll(ContainSubstring("kind: FlowSchema"), Not(ContainSubstring("pabal-system"))))
	})
})
