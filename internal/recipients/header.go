package recipients

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/pabal-dev/pabal/api/v1alpha1"
)

var (
	phoneNames = []string{
		"phone", "phonenumber", "phoneno", "mobile", "mobilenumber", "mobilephone", "cellphone", "tel", "telephone", "msisdn",
		"전화", "전화번호", "휴대폰", "휴대폰번호", "핸드폰", "핸드폰번호", "휴대전화", "휴대전화번호", "연락처", "수신번호",
	}
	// addressNames leaves out words such as "address" and "recipient", which are as often a street or a name.
	addressNames = map[v1alpha1.Channel][]string{
		v1alpha1.ChannelEmail:    {"email", "emailaddress", "mail", "이메일", "이메일주소", "메일", "메일주소", "전자우편"},
		v1alpha1.ChannelSMS:      phoneNames,
		v1alpha1.ChannelAlimtalk: phoneNames,
		v1alpha1.ChannelPush:     {"devicetoken", "pushtoken"},
	}
)

// column is what becomes of a column's cells.
type column struct {
	isLocale bool
	// variables are the names that templates know it by.
	variables []string
}

func (c column) used() bool { return c.isLocale || len(c.variables) > 0 }

type header struct {
	columns []column
	to      int
}

// words splits a name at whatever is not part of a word, invisible marks included.
func words(name string) []string {
	return strings.FieldsFunc(norm.NFC.String(name), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	})
}

// fold is the same for every way of typing a name.
func fold(name string) string { return strings.ToLower(strings.Join(words(name), "")) }

// addressColumns lists the columns that could hold the address. One named "to" beats the rest.
func (o *Options) addressColumns(names []string) []int {
	choices := [][]string{{"to"}, addressNames[o.Channel]}
	if o.ToColumn != "" {
		choices = [][]string{{fold(o.ToColumn)}}
	} else if o.Subscribers {
		choices = [][]string{{"id"}, idNames}
	}
	var found []int
	for _, wanted := range choices {
		for i, name := range names {
			if slices.Contains(wanted, fold(name)) {
				found = append(found, i)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func (o *Options) noAddress() error {
	what, name, flag := o.key()
	if o.ToColumn != "" {
		return fmt.Errorf("nothing is named as the %s: %s asks for %q", what, flag, o.ToColumn)
	}
	return fmt.Errorf("nothing is named as the %s: name its column %q, or give the name with %s", what, name, flag)
}

// addressIsVariable leaves out push tokens, which no text shows and which would double a row's size.
func (o *Options) addressIsVariable(name string) bool {
	return name != "to" && o.Channel != v1alpha1.ChannelPush && o.Channel != v1alpha1.ChannelWebPush
}

func (o *Options) readHeader(names []string) (*header, error) {
	to, err := o.addressColumn(names)
	if err != nil {
		return nil, err
	}
	h := &header{columns: make([]column, len(names)), to: to}
	taken := map[string]string{}
	for i, name := range names {
		plain := PlainName(name)
		if (i == h.to && !o.addressIsVariable(plain)) || plain == "" || (o.NoVariables && plain != "locale") {
			continue
		}
		if other, clash := taken[plain]; clash {
			return nil, fmt.Errorf("%q and %q are both the variable %s: rename one", other, name, plain)
		}
		taken[plain] = name
		switch written := norm.NFC.String(strings.TrimSpace(name)); {
		case plain == "locale":
			h.columns[i].isLocale = true
		case written == plain || strings.ContainsFunc(written, unicode.IsSpace):
			h.columns[i].variables = []string{plain}
		default:
			h.columns[i].variables = []string{plain, written}
		}
	}
	return h, nil
}
