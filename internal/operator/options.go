package operator

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/pabal-dev/pabal/internal/archive"
	"github.com/pabal-dev/pabal/internal/content"
	"github.com/pabal-dev/pabal/internal/destination"
	"github.com/pabal-dev/pabal/internal/store"
)

// DefaultNamespace is where the operator lives unless told otherwise.
const DefaultNamespace = "pabal-system"

// Off is the address that switches a server off.
const Off = "0"

// Options are the operator's flags.
type Options struct {
	Namespace         string
	WatchNamespaces   []string
	PublicAddress     string
	PublicURL         string
	HealthAddress     string
	MetricsAddress    string
	MetricsSecure     bool
	PprofAddress      string
	DefaultRegion     string
	AllowDestinations []string
	StoreBudget       resource.QuantityValue
	LeaderElect       bool
	LeaseDuration     time.Duration
	Shards            int
	ArchiveOptions
	APIOptions

	// Output is where sandbox providers print.
	Output io.Writer
}

// DefaultOptions are those of an operator in a cluster.
func DefaultOptions() Options {
	return Options{
		Namespace:      DefaultNamespace,
		PublicAddress:  ":8082",
		HealthAddress:  ":8081",
		MetricsAddress: ":8443",
		MetricsSecure:  true,
		StoreBudget:    resource.QuantityValue{Quantity: *resource.NewQuantity(store.DefaultBudget, resource.BinarySI)},
		LeaderElect:    true,
		LeaseDuration:  15 * time.Second,
		Shards:         1,
		ArchiveOptions: ArchiveOptions{HistoryRetention: archive.DefaultRetention},
		APIOptions:     APIOptions{APIAddress: ":8080"},
		Output:         os.Stdout,
	}
}

// AddFlags declares the flags, with the present values as their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.WatchNamespaces, "watch-namespaces", o.WatchNamespaces, "the only namespaces to serve, besides the operator's own (default all)")
	flags.StringVar(&o.PublicAddress, "public-address", o.PublicAddress, "address of the server that vendors report to")
	flags.StringVar(&o.PublicURL, "public-url", o.PublicURL, "URL at which vendors reach the public address")
	flags.StringVar(&o.HealthAddress, "health-address", o.HealthAddress, "address of /healthz and /readyz, or 0 for none")
	flags.StringVar(&o.MetricsAddress, "metrics-address", o.MetricsAddress, "address of /metrics, or 0 for none")
	flags.BoolVar(&o.MetricsSecure, "metrics-secure", o.MetricsSecure, "serve metrics over TLS, to callers that RBAC allows")
	flags.StringVar(&o.PprofAddress, "pprof-address", o.PprofAddress, "address of Go's profiler, which has no access control")
	flags.StringVar(&o.DefaultRegion, "default-region", o.DefaultRegion, "region of phone numbers without a country code, such as KR")
	flags.StringSliceVar(&o.AllowDestinations, "allow-destinations", o.AllowDestinations, "CIDR ranges that every provider may connect to, though they are private or loopback")
	flags.Var(&o.StoreBudget, "store-budget", "bytes that messages may take in etcd, ten minutes of old versions included")
	flags.BoolVar(&o.LeaderElect, "leader-elect", o.LeaderElect, "share the work with other replicas through Leases")
	flags.DurationVar(&o.LeaseDuration, "lease-duration", o.LeaseDuration, "how long replicas wait for a silent one")
	flags.IntVar(&o.Shards, "shards", o.Shards, "number of parts that the replicas divide the sending into; with 1, one replica sends")
	o.ArchiveOptions.addFlags(flags)
	o.APIOptions.addFlags(flags)
}

// complete checks the options and puts them in their one spelling.
func (o *Options) complete() (destination.Guard, error) {
	var guard destination.Guard
	var problems []error
	for _, text := range o.AllowDestinations {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			problems = append(problems, fmt.Errorf("--allow-destinations: %q is not a range such as 10.0.0.0/8 or 10.1.2.3/32", text))
		}
		guard.Allowed = append(guard.Allowed, prefix)
	}

	o.DefaultRegion = strings.ToUpper(o.DefaultRegion)
	if err := content.ValidateRegion(o.DefaultRegion); err != nil {
		problems = append(problems, fmt.Errorf("--default-region: %w", err))
	}

	if o.PublicURL = strings.TrimRight(o.PublicURL, "/"); o.PublicURL != "" {
		parsed, err := url.Parse(o.PublicURL)
		if err != nil || (parsed.Scheme != "https" && parsed.Scheme != "http") || parsed.Host == "" || strings.ContainsAny(o.PublicURL, "?#") {
			problems = append(problems, fmt.Errorf("--public-url: %q is not a URL such as https://pabal.example.com", o.PublicURL))
		}
	}

	const smallestBudget = 1 << 20
	if o.StoreBudget.Value() < smallestBudget {
		problems = append(problems, errors.New("--store-budget: give at least 1Mi"))
	}
	if o.LeaseDuration < 2*time.Second {
		problems = append(problems, errors.New("--lease-duration: give at least 2s"))
	}
	return guard, errors.Join(append(problems, o.checkShards(), o.completeWatched())...)
}
