package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/pabal-dev/pabal/internal/console"
	"github.com/pabal-dev/pabal/internal/console/session"
	"github.com/pabal-dev/pabal/internal/inventory"
	"github.com/pabal-dev/pabal/internal/manage"
	"github.com/pabal-dev/pabal/internal/reach"
	"github.com/pabal-dev/pabal/internal/restapi"
)

// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;update,resourceNames=pabal-console,namespace=pabal-system
// +kubebuilder:rbac:groups=pabal.dev,resources=notifications,verbs=list;watch

const oidcSecretVariable = "PABAL_OIDC_CLIENT_SECRET"

// ConsoleOptions are the flags of how people reach the API and sign in.
type ConsoleOptions struct {
	APIURL          string
	SessionLifetime time.Duration
	OIDC            console.OIDCSettings
	OIDCSecretFile  string
}

func (o *ConsoleOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.APIURL, "api-url", o.APIURL, "URL at which people reach the API address; the commands find it by themselves")
	flags.DurationVar(&o.SessionLifetime, "console-session", 8*time.Hour, "how long a sign-in to the console lasts")
	flags.StringVar(&o.OIDC.Issuer, "oidc-issuer-url", "", "OpenID Connect issuer with which people sign in to the console; it needs --api-url")
	flags.StringVar(&o.OIDC.ClientID, "oidc-client-id", "", "the console's client id at the issuer")
	flags.StringVar(&o.OIDCSecretFile, "oidc-client-secret-file", "", "file with the client's secret (default $"+oidcSecretVariable+")")
	flags.StringSliceVar(&o.OIDC.Scopes, "oidc-scopes", []string{"email", "profile"}, "scopes to ask for besides openid; some issuers need groups")
	flags.StringVar(&o.OIDC.UsernameClaim, "oidc-username-claim", "email", "claim that is the user's name in RBAC")
	flags.StringVar(&o.OIDC.UsernamePrefix, "oidc-username-prefix", "oidc:", "put before that name, to keep it apart from the cluster's own users")
	flags.StringVar(&o.OIDC.GroupsClaim, "oidc-groups-claim", "groups", "claim that lists the user's groups")
	flags.StringVar(&o.OIDC.GroupsPrefix, "oidc-groups-prefix", "oidc:", "put before each group")
}

// completeConsole checks the options, and returns the OIDC client if they ask for one.
func (o *ConsoleOptions) completeConsole() (*console.OIDC, error) {
	if o.APIURL != "" {
		address, err := reach.ParseURL(o.APIURL)
		if err != nil {
			return nil, fmt.Errorf("--api-url: %w", err)
		}
		o.APIURL = address.String()
	}
	if o.SessionLifetime < time.Minute || o.SessionLifetime > session.MaxLifetime {
		return nil, errors.New("--console-session: give from 1m to 24h")
	}
	if o.OIDC.Issuer == "" && o.OIDC.ClientID == "" {
		return nil, nil
	}
	if !isPrivateURL(o.OIDC.Issuer) || !isPrivateURL(o.APIURL) || o.OIDC.ClientID == "" {
		return nil, errors.New("sign-in by OIDC needs --oidc-client-id, and https URLs in --oidc-issuer-url and --api-url")
	}
	secret := []byte(os.Getenv(oidcSecretVariable))
	if o.OIDCSecretFile != "" {
		var err error
		if secret, err = os.ReadFile(o.OIDCSecretFile); err != nil {
			return nil, fmt.Errorf("--oidc-client-secret-file: %w", err)
		}
	}
	return &console.OIDC{
		OIDCSettings: o.OIDC, BaseURL: o.APIURL, ClientSecret: strings.TrimSpace(strings.TrimPrefix(string(secret), "\ufeff")),
	}, nil
}

func isPrivateURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "https" || reach.IsLoopback(address))
}

// front returns all that the API address serves: the REST API, and the console over it.
func (o *operator) front(ctx context.Context, api *restapi.Server, listening net.Addr) (http.Handler, error) {
	oidc, optionsErr := o.completeConsole()
	core, err := corev1client.NewForConfig(o.manager.GetConfig())
	if err = cmp.Or(optionsErr, err); err != nil {
		return nil, err
	}
	maps := core.ConfigMaps(o.Namespace)
	sessions := &session.Keeper{Keyring: o.links.Keyring, Clock: clock.RealClock{}, Lifetime: o.SessionLifetime, Ledger: &session.Ledger{ConfigMaps: maps}}
	api.Guard.Sessions = sessions

	has := inventory.New(o.manager.GetCache(), o.store, o.Namespace)
	handler, err := api.Handler(append(o.routes,
		restapi.CallerRoutes(has, sessions), restapi.InventoryRoutes(has), restapi.TextRoutes(has, o.templates),
		restapi.RetryRoutes(&manage.Resender{Reporter: api.Reporter, Writer: o.manager.GetClient()}),
	)...)
	if err != nil {
		return nil, err
	}
	front := http.NewServeMux()
	front.Handle("/", handler)
	(&console.Console{Sessions: sessions, OIDC: oidc, Log: ctrl.Log.WithName("console")}).Mount(front)
	return http.NewCrossOriginProtection().Handler(front), o.advertise(ctx, maps, front, listening)
}
