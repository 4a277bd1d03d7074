package dev

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pabal-dev/pabal/internal/localplane"
	"github.com/pabal-dev/pabal/internal/operator"
	"github.com/pabal-dev/pabal/internal/restapi"
)

// showAPI writes a token for the REST API into the data folder, and says how to use it.
func showAPI(ctx context.Context, plane *localplane.Plane, options *Options, say func(string, ...any)) error {
	if options.Operator.APIAddress == operator.Off {
		return nil
	}
	token, err := plane.IssueToken(ctx, metav1.NamespaceDefault, "pabal-admin", restapi.Audience)
	if err != nil {
		return err
	}
	// curl reads a header from a file, which keeps the token out of the terminal and the list of processes.
	header := filepath.Join(options.Data, "authorization")
	if err := os.WriteFile(header, fmt.Appendf(nil, "Authorization: Bearer %s\n", token), 0o600); err != nil {
		return err
	}
	scheme := "http"
	if options.Operator.APICertFile != "" {
		scheme = "https"
	}
	path, err := consolePath(ctx, plane, options.Operator.Namespace)
	if err != nil {
		return err
	}
	say("Or over REST:\n")
	say(`  curl %s://%s/v1/namespaces/%s/messages -H %q \`, scheme, options.Operator.APIAddress, metav1.NamespaceDefault, "@"+header)
	say(`    -d '{"channel": "sms", "to": "+821012345678", "content": {"body": "Hello"}}'` + "\n")
	say("This link signs you in to the console, once; `pabal console` makes another:\n")
	say("  %s://%s%s\n", scheme, options.Operator.APIAddress, path)
	return nil
}
