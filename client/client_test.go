package client_test

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestClient(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Client")
}

var _ = It("links nothing but the kinds, and what client-go and OpenTelemetry's API link", func() {
	modulesOf := func(packages ...string) []string {
		// A package stands for its module, except in this one.
		const format = "{{with .Module}}{{if .Main}}{{$.ImportPath}}{{else}}{{.Path}}{{end}}{{end}}"
		output, err := exec.Command("go", append([]string{"list", "-deps", "-f", format}, packages...)...).Output()
		Expect(err).NotTo(HaveOccurred())
		return strings.Fields(string(output))
	}
	clientGo := modulesOf("k8s.io/client-go/informers", "k8s.io/client-go/kubernetes/fake", "k8s.io/client-go/tools/clientcmd", "go.opentelemetry.io/otel/trace")

	Expect(modulesOf("./...")).To(HaveEach(SatisfyAny(
		BeElementOf(clientGo),
		Equal("github.com/pabal-dev/pabal/api/v1alpha1"),
		HavePrefix("github.com/pabal-dev/pabal/client"),
	)))
})
