// Package cli holds the commands of the pabal program.
package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // Kubeconfigs that sign in by OIDC.
)

// NewCommand returns the root command.
func NewCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "pabal",
		Short:         "A company's one notification service, as a Kubernetes operator",
		Version:       describeVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	target := &cluster{}
	flags := root.PersistentFlags()
	flags.StringVar(&target.kubeconfig, "kubeconfig", "", "kubeconfig file (default $KUBECONFIG, ~/.kube/config, or the pod's own account)")
	flags.StringVar(&target.context, "context", "", "kubeconfig context")
	flags.StringVarP(&target.namespace, "namespace", "n", "", "namespace (default the context's; pabal-system for operator, install and dev)")
	target.addAPIFlags(flags)

	root.AddCommand(
		newSendCommand(target),
		newStatusCommand(target),
		newCancelCommand(target),
		newRetryCommand(target),
		newHistoryCommand(target),
		newStatsCommand(target),
		newExplainCommand(target),
		newRenderCommand(target),
		newSubscribersCommand(target),
		newConsoleCommand(target),
		newDoctorCommand(target),
		newOperatorCommand(target),
		newInstallCommand(target),
		newDevCommand(target),
		newVersionCommand(),
	)
	target.addCompletions(root)
	actAsPlugin(root)
	return root
}

// cluster is what the global flags say about where to work.
type cluster struct {
	kubeconfig string
	context    string
	namespace  string
	apiFlags
}

// connect returns the client configuration and the namespace to work in.
func (c *cluster) connect() (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: c.context}
	overrides.Context.Namespace = c.namespace
	loaded := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)

	config, err := loaded.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is set up: set KUBECONFIG or --kubeconfig, or start one with `pabal dev`")
	} else if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1
	namespace, _, err := loaded.Namespace()
	return config, namespace, err
}
