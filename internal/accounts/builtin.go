package accounts

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

// builtInName is no name that a ChannelProvider can have.
const builtInName = "builtin:inapp"

// addBuiltIn gives the in-app channel a provider that nobody has to write.
func (d *Directory) addBuiltIn() {
	d.builtIn = &Provider{
		Key: types.NamespacedName{Namespace: d.options.Namespace, Name: builtInName},
		Spec: &v1alpha1.ChannelProviderSpec{
			Channels:       []v1alpha1.Channel{v1alpha1.ChannelInApp},
			VendorSettings: v1alpha1.VendorSettings{InApp: &v1alpha1.InAppSettings{}},
		},
		inOperatorNamespace: true,
	}
	d.builtIn.Fault = d.build(d.builtIn, nil)
	d.providers[d.options.Namespace] = map[string]*Provider{builtInName: d.builtIn}
}
