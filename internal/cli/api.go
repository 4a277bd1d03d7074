package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/pflag"

	"github.com/pabal-dev/pabal/internal/operator"
	"github.com/pabal-dev/pabal/internal/reach"
)

// apiFlags say where the REST API is, for the commands that need what only the operator knows.
type apiFlags struct {
	apiURL            string
	operatorNamespace string
}

func (a *apiFlags) addAPIFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.apiURL, "api-url", "", "URL of Pabal's REST API (default $PABAL_API_URL, what the operator advertises, or a port-forward)")
	flags.StringVar(&a.operatorNamespace, "operator-namespace", operator.DefaultNamespace, "namespace in which to look for the operator, without --api-url")
}

// api returns a client of the REST API that works until ctx ends.
func (s *session) api(ctx context.Context) (*reach.Client, error) {
	config, namespace, err := s.target.connect()
	if err != nil {
		return nil, err
	}
	return reach.Connect(ctx, config, reach.Options{
		Namespace: namespace, URL: cmp.Or(s.target.apiURL, os.Getenv("PABAL_API_URL")), OperatorNamespace: s.target.operatorNamespace,
	})
}
