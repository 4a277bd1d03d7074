package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/pabal-dev/pabal/internal/version"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Args:  cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			fmt.Fprintln(command.OutOrStdout(), "pabal", describeVersion())
		},
	}
}

func describeVersion() string {
	return fmt.Sprintf("%s (%s, %s/%s)", version.Get(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
