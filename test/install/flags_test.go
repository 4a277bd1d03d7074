package install_test

import (
	"fmt"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/pabal-dev/pabal/test/harness"
)

var _ = Describe("--watch-namespaces", func() {
	DescribeTable("refuses what names no namespace, rather than serve them all", func(value, says string) {
		kubeconfig := write(filepath.Join(GinkgoT().TempDir(), "kubeconfig"), fmt.Appendf(nil,
			"clusters: [{name: c, cluster: {server: 'http://%s'}}]\ncontexts: [{name: c, context: {cluster: c}}]\ncurrent-context: c", harness.FreeAddress()))
		refused := finish(exec.Command(harness.Binary(), "operator", "--kubeconfig="+kubeconfig, "--watch-namespaces="+value))
		Expect(refused).To(gexec.Exit(1))
		Expect(refused.Err).To(gbytes.Say("--watch-namespaces: " + says))
	},
		Entry(nil, "", "name at least one"),
		Entry(nil, "shop,", `"" is not the name`),
		Entry(nil, "shop bank", `"shop bank" is not the name`),
	)
})
