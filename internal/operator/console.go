package operator

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/spf13/pflag"

	"github.com/pabal-dev/pabal/internal/reach"
	"github.com/pabal-dev/pabal/internal/restapi"
)

// ConsoleOptions are the flags of how people reach the API.
type ConsoleOptions struct {
	APIURL string
}

func (o *ConsoleOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.APIURL, "api-url", o.APIURL, "URL at which people reach the API address; the commands find it by themselves")
}

// front returns all that the API address serves.
func (o *operator) front(ctx context.Context, api *restapi.Server, listening net.Addr) (http.Handler, error) {
	if o.APIURL != "" {
		address, err := reach.ParseURL(o.APIURL)
		if err != nil {
			return nil, fmt.Errorf("--api-url: %w", err)
		}
		o.APIURL = address.String()
	}
	handler, err := api.Handler(o.routes...)
	if err != nil {
		return nil, err
	}
	front := http.NewServeMux()
	front.Handle("/", handler)
	return front, o.advertise(ctx, front, listening)
}
