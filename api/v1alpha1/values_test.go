package v1alpha1_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

var _ = DescribeTable("Values quote a number only if the API server would change it",
	func(value string, quoted bool) {
		values := &v1alpha1.Values{Raw: []byte(`{"a":[` + value + `],"b":"\" 123456789012345678901"}`)}
		Expect(values.Exact()).To(Equal(!quoted))
		Expect((&v1alpha1.Values{Raw: []byte(`{"alone":` + value + `}`)}).Exact()).To(Equal(!quoted))
		if quoted {
			value = `"` + value + `"`
		}
		Expect(json.Marshal(values)).To(BeEquivalentTo(`{"a":[` + value + `],"b":"\" 123456789012345678901"}`))
	},
	EntryDescription("%s: %t"),
	Entry(nil, "0", false), Entry(nil, "-9223372036854775808", false), Entry(nil, "9007199254740993", false),
	Entry(nil, "19.90", false), Entry(nil, "0.1", false), Entry(nil, "1e3", false), Entry(nil, "true", false),
	Entry(nil, "9223372036854775808", true), Entry(nil, "0.12345678901234567891", true),
	Entry(nil, "9007199254740993.0", true), Entry(nil, "1e400", true), Entry(nil, "1e-400", true),
)
