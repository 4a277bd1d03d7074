package monitoring_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

type alertCase struct{ Fires, Quiet map[string]string }

// promtoolTest expects a query to give so many series after an hour.
func promtoolTest(name string, series map[string]string, query string, want int) fields {
	var inputs []fields
	for labels, values := range series {
		if !strings.Contains(labels, ",namespace=") {
			labels = strings.Replace(labels, "{", `{namespace="pabal-system",`, 1)
		}
		inputs = append(inputs, fields{"series": labels, "values": values})
	}
	return fields{"name": name, "interval": "1m", "input_series": inputs, "promql_expr_test": []fields{{
		"expr": "count(" + query + ") or vector(0)", "eval_time": "1h", "exp_samples": []fields{{"labels": "{}", "value": want}},
	}}}
}

var _ = Describe("The alert rules", func() {
	It("pass promtool's check", func() {
		Expect(promtool(map[string]fields{"rules.yaml": ruleGroups()}, "check", "rules", "rules.yaml")).
			To(ContainSubstring("SUCCESS: %d rules", len(alertRules())))
	})

	It("each fire once for a fault, and stay quiet without one", func() {
		cases := decodeFile[map[string]alertCase]("test/monitoring/alerts.yaml")
		Expect(cases).To(HaveLen(len(alertRules())))
		var tests []fields
		for _, rule := range alertRules() {
			Expect(cases[rule.Alert].Quiet).NotTo(BeEmpty(), rule.Alert)
			firing := fmt.Sprintf(`ALERTS{alertname=%q, alertstate="firing"}`, rule.Alert)
			tests = append(tests,
				promtoolTest(rule.Alert+" fires", cases[rule.Alert].Fires, firing, 1),
				promtoolTest(rule.Alert+" is quiet", cases[rule.Alert].Quiet, "count_over_time("+firing+"[1h])", 0))
		}
		promtool(map[string]fields{
			"rules.yaml": ruleGroups(), "tests.yaml": {"rule_files": []string{"rules.yaml"}, "tests": tests},
		}, "test", "rules", "tests.yaml")
	})

	It("each name their section of the manual", func() {
		for _, rule := range alertRules() {
			Expect(rule.Annotations).To(HaveKeyWithValue("runbook", "docs/operations.md#"+strings.ToLower(rule.Alert)))
			Expect(strings.Split(string(readFile("docs/operations.md")), "\n")).To(ContainElement("### " + rule.Alert))
		}
	})
})

var _ = It("The dashboard's queries parse", func() {
	var rules []fields
	for i, query := range dashboardQueries() {
		rules = append(rules, fields{"record": fmt.Sprint("query", i), "expr": query})
	}
	Expect(rules).NotTo(BeEmpty())
	Expect(promtool(map[string]fields{"queries.yaml": {"groups": []fields{{"name": "dashboard", "rules": rules}}}}, "check", "rules", "queries.yaml")).
		To(ContainSubstring("SUCCESS: %d rules", len(rules)))
})
