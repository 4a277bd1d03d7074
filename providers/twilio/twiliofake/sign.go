package twiliofake

import (
	"net/url"

	"github.com/pabal-dev/pabal/providers"
)

// Sign makes a callback to an address of any form.
func (*Fake) Sign(address string, form url.Values) providers.Callback {
	return sign(AuthToken, address, form)
}
