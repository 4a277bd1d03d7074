package cli

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/pabal-dev/pabal/internal/logging"
	"github.com/pabal-dev/pabal/internal/operator"
)

func newOperatorCommand(target *cluster) *cobra.Command {
	options := operator.DefaultOptions()
	var verbose bool
	command := &cobra.Command{
		Use:   "operator",
		Short: "Run the operator",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, _, err := target.connect()
			if err != nil {
				return err
			}
			logTo(command.ErrOrStderr(), verbose)
			options.Namespace = cmp.Or(target.namespace, options.Namespace)
			return operator.Run(command.Context(), config, options)
		},
	}
	options.AddFlags(command.Flags())
	command.Flags().BoolVarP(&verbose, "verbose", "v", false, "log every call to a vendor, with the address masked")
	return command
}

func logTo(output io.Writer, verbose bool) {
	log := logging.New(output, verbose)
	ctrl.SetLogger(log)
	klog.SetLogger(log)
}
