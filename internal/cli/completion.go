package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// completeWithin is how long a cluster that does not answer may hold up the shell.
const completeWithin = 3 * time.Second

// actAsPlugin goes by the program's name. kubectl runs kubectl-pabal for
// `kubectl pabal`, and kubectl_complete-pabal to complete its arguments.
func actAsPlugin(root *cobra.Command) {
	switch filepath.Base(os.Args[0]) {
	case "kubectl-pabal":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl pabal"}
		root.CompletionOptions.DisableDefaultCmd = true
	case "kubectl_complete-pabal":
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
		root.CompletionOptions.DisableDefaultCmd = true
	}
}

// addCompletions completes the flags of a command and of those below it.
func (c *cluster) addCompletions(command *cobra.Command) {
	add := func(flag *pflag.Flag) {
		if complete := c.completionOf(command, flag); complete != nil {
			cobra.CheckErr(command.RegisterFlagCompletionFunc(flag.Name, complete))
		}
	}
	// Flags does not have the persistent ones until the arguments are parsed.
	command.Flags().VisitAll(add)
	command.PersistentFlags().VisitAll(add)
	for _, below := range command.Commands() {
		c.addCompletions(below)
	}
}

func (c *cluster) completionOf(command *cobra.Command, flag *pflag.Flag) cobra.CompletionFunc {
	if choices, ok := flag.Value.(interface{ words() []string }); ok {
		return cobra.FixedCompletions(choices.words(), cobra.ShellCompDirectiveNoFileComp)
	}
	pabal := v1alpha1.SchemeGroupVersion
	switch flag.Name {
	case "fallback":
		return cobra.FixedCompletions(choice[v1alpha1.Channel]{allowed: v1alpha1.Channels()}.words(), cobra.ShellCompDirectiveNoFileComp)
	case "template":
		if command.Name() == "render" { // Its templates are a file's.
			return cobra.NoFileCompletions
		}
		return c.namesOf(pabal.WithResource("messagetemplates"))
	case "type":
		return c.namesOf(pabal.WithResource("notificationtypes"))
	case "provider":
		return c.namesOf(pabal.WithResource("channelproviders"))
	case "namespace", "operator-namespace":
		return c.namesOf(corev1.SchemeGroupVersion.WithResource("namespaces"))
	default:
		return nil
	}
}

func (c choice[T]) words() []string {
	words := make([]string, len(c.allowed))
	for i, word := range c.allowed {
		words[i] = string(word)
	}
	return words
}

// namesOf offers nothing where the cluster cannot be asked: an error would land in the middle of the user's line.
func (c *cluster) namesOf(resource schema.GroupVersionResource) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		objects, err := c.list(command.Context(), resource)
		if err != nil {
			cobra.CompDebugln(err.Error(), false)
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		for i := range objects.Items {
			if name := objects.Items[i].Name; strings.HasPrefix(name, typed) {
				names = append(names, name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func (c *cluster) list(ctx context.Context, resource schema.GroupVersionResource) (*metav1.PartialObjectMetadataList, error) {
	config, namespace, err := c.connect()
	if err != nil {
		return nil, err
	}
	kube, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	if resource.Resource == "namespaces" {
		namespace = metav1.NamespaceNone
	}
	ctx, cancel := context.WithTimeout(ctx, completeWithin)
	defer cancel()
	return kube.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
}
