// Package roster imports subscribers from a file, through the REST API.
package roster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pabal-dev/pabal/api/v1alpha1"
	"github.com/pabal-dev/pabal/internal/audience/directory"
	"github.com/pabal-dev/pabal/internal/recipients"
)

// column is what becomes of a column's cells.
type column struct {
	// field names what it sets. No two columns of a row have the same.
	field string
	// attribute is the name of the attribute that it sets, if it sets one.
	attribute string
	set       func(d *draft, cell string) error
}

var (
	anyChannel     = `(email|sms|alimtalk|push|webpush|inapp|chat|webhook)`
	consentName    = regexp.MustCompile(`^(?:consent` + anyChannel + `|` + anyChannel + `consent)(marketing|night|at)?$`)
	preferenceName = regexp.MustCompile(`^preferences?[._ ](\*|[a-z0-9][a-z0-9._ -]*)[._ ]` + anyChannel + `$`)
	camelCase      = regexp.MustCompile(`^[a-z][A-Za-z0-9_]*$`)
)

// fixedColumns are by their names in lower case, without what separates the words.
var fixedColumns = []struct {
	names []string
	set   func(d *draft, cell string) error
}{
	{[]string{"locale", "language", "lang", "언어"}, func(d *draft, cell string) error { d.Locale = directory.Some(cell); return nil }},
	{[]string{"timezone", "tz", "시간대"}, func(d *draft, cell string) error { d.Timezone = directory.Some(cell); return nil }},
	{[]string{"quiethours"}, (*draft).setQuietHours},
	{[]string{"quiethoursstart", "quietstart"}, func(d *draft, cell string) error { return parseClock(cell, &d.quiet.Start) }},
	{[]string{"quiethoursend", "quietend"}, func(d *draft, cell string) error { return parseClock(cell, &d.quiet.End) }},
	{[]string{"topics", "topic"}, (*draft).addTopics},
	{[]string{"addresseschat"}, setAddress(v1alpha1.ChannelChat)},
	{[]string{"addresseswebhook"}, setAddress(v1alpha1.ChannelWebhook)},
	{[]string{"addresses"}, func(d *draft, cell string) error { return decodeInto(cell, &d.Addresses) }},
	{[]string{"preferences"}, func(d *draft, cell string) error { return decodeInto(cell, &d.Preferences) }},
	{[]string{"consent"}, func(d *draft, cell string) error { return decodeInto(cell, &d.Consent) }},
	{[]string{"devices"}, func(d *draft, cell string) error { return decodeInto(cell, &d.Devices) }},
	{[]string{"attributes"}, func(d *draft, cell string) error { return decodeInto(cell, &d.attributes) }},
}

// columnNamed gives a column without a field for a name that has no letter or digit.
func columnNamed(name string) (column, error) {
	name = strings.TrimSpace(name)
	plain := recipients.PlainName(name)
	folded := strings.ReplaceAll(plain, "_", "")
	for _, fixed := range fixedColumns {
		if slices.Contains(fixed.names, folded) {
			return column{field: fixed.names[0], set: fixed.set}, nil
		}
	}
	if found := consentName.FindStringSubmatch(folded); found != nil {
		channel, part := v1alpha1.Channel(found[1]+found[2]), cmp.Or(found[3], "marketing")
		return column{field: "consent." + string(channel) + "." + part, set: setConsent(channel, part)}, nil
	}
	if found := preferenceName.FindStringSubmatch(strings.ToLower(name)); found != nil {
		typeName := strings.NewReplacer("_", "-", " ", "-").Replace(found[1])
		return column{field: "preferences." + typeName + "." + found[2], set: setPreference(typeName, v1alpha1.Channel(found[2]))}, nil
	}
	switch first, _, _ := strings.Cut(plain, "_"); {
	case plain == "":
		return column{}, nil
	case recipients.NamesAddress(name, v1alpha1.ChannelEmail):
		return column{field: "email", set: func(d *draft, cell string) error { d.Email = directory.Some(cell); return nil }}, nil
	case recipients.NamesAddress(name, v1alpha1.ChannelSMS):
		return column{field: "phone", set: func(d *draft, cell string) error { d.Phone = directory.Some(cell); return nil }}, nil
	case first == "consent" || first == "preference" || first == "preferences":
		return column{}, fmt.Errorf("column %.60q is not understood: name it like consent.sms, consent.sms.night, consent.sms.at "+
			"or preferences.comment.push, or start it with attributes. to keep it as text", name)
	case strings.HasPrefix(name, "attributes."):
		plain = strings.TrimPrefix(name, "attributes.")
	case camelCase.MatchString(name):
		plain = name
	}
	return column{field: "attributes." + plain, attribute: plain}, nil
}

// columnsNamed passes over the id's column.
func columnsNamed(names []string, id int) ([]column, error) {
	columns, taken := make([]column, len(names)), map[string]string{}
	for i, name := range names {
		if i == id {
			continue
		}
		var err error
		if columns[i], err = columnNamed(name); err != nil {
			return nil, err
		}
		if other, clash := taken[columns[i].field]; clash && columns[i].field != "" {
			return nil, fmt.Errorf("both %.60q and %.60q would set %s: rename one", other, name, columns[i].field)
		}
		taken[columns[i].field] = name
	}
	return columns, nil
}
