package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pabal-dev/pabal/internal/doctor"
	"github.com/pabal-dev/pabal/internal/terminal"
)

func newDoctorCommand(target *cluster) *cobra.Command {
	var serviceAccount string
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Name what is wrong with the installation, and how to mend it",
		Long: "Name what is wrong with the installation, and how to mend it. It changes nothing, and exits with 1 if it finds a problem.\n" +
			"It looks at every namespace, unless --namespace names one.",
		Args: cobra.NoArgs,
		RunE: target.run(func(ctx context.Context, s *session, _ []string) error {
			config, _, err := target.connect()
			if err != nil {
				return err
			}
			findings, err := doctor.Examine(ctx, config, doctor.Options{
				OperatorNamespace: target.operatorNamespace, Namespace: target.namespace, ServiceAccount: serviceAccount, API: s.api,
			})
			if err != nil {
				return err
			}
			return s.printFindings(findings)
		}),
	}
	command.Flags().StringVar(&serviceAccount, "service-account", "pabal-operator", "the operator's ServiceAccount, whose rights are checked if the operator does not answer")
	return command
}

func (s *session) printFindings(findings []doctor.Finding) error {
	counts := map[doctor.Grade]int{}
	for _, finding := range findings {
		counts[finding.Grade]++
		fmt.Fprintf(s.out, "%-10s %s: %s\n", finding.Grade, terminal.Line(finding.Subject), terminal.Line(finding.What))
		if finding.Mend != "" {
			fmt.Fprintf(s.out, "%-10s %s\n", "", terminal.Line(finding.Mend))
		}
	}
	if counts[doctor.Unchecked] > 0 {
		s.progress.Note(fmt.Sprintf("Left unchecked: %d. With rights in one namespace only, name it with --namespace.", counts[doctor.Unchecked]))
	}
	if counts[doctor.Problem] > 0 {
		return fmt.Errorf("problems found: %d", counts[doctor.Problem])
	}
	return nil
}
