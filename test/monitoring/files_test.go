package monitoring_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/pabal-dev/pabal/test/harness"
)

type fields = map[string]any

type rule struct {
	Alert, Expr string
	Annotations map[string]string
}

func readFile(path string) []byte { return must(os.ReadFile(filepath.Join(harness.Root(), path))) }

func decodeFile[T any](path string) (decoded T) {
	GinkgoHelper()
	Expect(yaml.Unmarshal(readFile(path), &decoded)).To(Succeed())
	return decoded
}

const rulesFile = "config/monitoring/rules.yaml"

// ruleGroups is what the Prometheus Operator gives to Prometheus.
func ruleGroups() fields { return decodeFile[struct{ Spec fields }](rulesFile).Spec }

func alertRules() (rules []rule) {
	type spec struct{ Groups []struct{ Rules []rule } }
	for _, group := range decodeFile[struct{ Spec spec }](rulesFile).Spec.Groups {
		rules = append(rules, group.Rules...)
	}
	return rules
}

// dashboardQueries have Grafana's variables filled in.
func dashboardQueries() (queries []string) {
	type panel struct{ Targets []struct{ Expr string } }
	variables := strings.NewReplacer("$__rate_interval", "2m", "$namespace", harness.OperatorNamespace)
	for _, panel := range decodeFile[struct{ Panels []panel }]("config/monitoring/dashboard.json").Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	return queries
}

// promtool runs in a folder that holds some YAML files.
func promtool(files map[string]fields, args ...string) string {
	GinkgoHelper()
	program, err := exec.LookPath(filepath.Join(harness.Root(), "bin", "promtool"))
	if err != nil {
		program, err = exec.LookPath("promtool")
	}
	Expect(err).NotTo(HaveOccurred(), "run `make promtool`")
	command := exec.Command(program, args...)
	command.Dir = GinkgoT().TempDir()
	for name, file := range files {
		Expect(os.WriteFile(filepath.Join(command.Dir, name), must(yaml.Marshal(file)), 0o600)).To(Succeed())
	}
	output, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}
