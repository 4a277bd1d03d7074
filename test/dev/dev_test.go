// Package dev_test runs `pabal dev` and `pabal install` as a newcomer does.
package dev_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/pabal-dev/pabal/test/harness"
)

func TestDev(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	RunSpecs(t, "dev")
}

func start(command *exec.Cmd) *gexec.Session {
	GinkgoHelper()
	session, err := gexec.Start(command, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Interrupt().Wait(time.Minute) })
	return session
}

var _ = Describe("pabal dev", func() {
	It("sends a sample, stops cleanly, and finds its data again even after being killed", func() {
		data, err := os.MkdirTemp("", "pabal-dev-")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(os.RemoveAll, data)
		dev := func() *gexec.Session {
			return start(exec.Command(harness.Binary(), "dev", "--data-dir", data, "--control-plane", harness.ControlPlane(),
				"--public-address", harness.FreeAddress(), "--api-address", harness.FreeAddress()))
		}
		running := func() *gexec.Session {
			session := dev()
			Eventually(session, 3*time.Minute).Should(gbytes.Say(`message/hello-\w+ is SENT`))
			Eventually(session).Should(gbytes.Say("export KUBECONFIG=" + regexp.QuoteMeta(filepath.Join(data, "kubeconfig"))))
			return session
		}
		pabal := func(args ...string) *gexec.Session {
			return start(exec.Command(harness.Binary(), append(args, "--kubeconfig", filepath.Join(data, "kubeconfig"))...)).Wait(time.Minute)
		}

		first := running()
		Expect(pabal("send", "--name", "kept", "--channel", "sms", "--to", "+821012345678", "--body", "안녕", "--wait")).To(gexec.Exit(0))
		Eventually(first.Out.Contents).Should(ContainSubstring(`body="안녕"`))
		second := dev()
		Eventually(second).Should(gexec.Exit(1))
		Expect(second.Err).To(gbytes.Say("another `pabal dev`"))
		Eventually(first.Interrupt()).Should(gexec.Exit(0))

		Eventually(running().Signal(syscall.SIGKILL)).Should(gexec.Exit())
		last := running()
		Expect(pabal("status", "kept")).To(gbytes.Say("SENT"))
		Expect(string(last.Out.Contents())).NotTo(ContainSubstring("안녕"))
	})
})

var _ = Describe("pabal operator", func() {
	It("asks for `pabal install`, which then makes it run", func(ctx context.Context) {
		Expect(apiextensionsv1.AddToScheme(scheme.Scheme)).To(Succeed())
		cluster := harness.StartCluster()
		Expect(cluster.DeleteAllOf(ctx, &apiextensionsv1.CustomResourceDefinition{})).To(Succeed())
		Eventually(func() ([]apiextensionsv1.CustomResourceDefinition, error) {
			var list apiextensionsv1.CustomResourceDefinitionList
			err := cluster.List(ctx, &list)
			return list.Items, err
		}).Should(BeEmpty())
		Eventually(discovery.NewDiscoveryClientForConfigOrDie(cluster.Config).ServerGroups).
			ShouldNot(HaveField("Groups", ContainElement(HaveField("Name", "pabal.dev"))))

		refused := start(cluster.Command("operator", "--health-address=0", "--metrics-address=0", "--public-address=0", "--api-address=0"))
		Eventually(refused).Should(gexec.Exit(1))
		Expect(refused.Err).To(gbytes.Say("pabal install"))
		for range 2 {
			Eventually(start(cluster.Command("install"))).Should(SatisfyAll(gexec.Exit(0), gbytes.Say("installed customresourcedefinition/messages.pabal.dev")))
		}
		cluster.StartOperator()

		wrong := start(cluster.Command("operator", "--allow-destinations=10.0.0.1", "--default-region=Korea", "--public-url=pabal.example"))
		Eventually(wrong).Should(gexec.Exit(1))
		Expect(wrong.Err).To(gbytes.Say("(?s)--allow-destinations.*--default-region.*--public-url"))
	})
})
