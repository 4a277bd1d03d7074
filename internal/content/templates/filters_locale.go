package templates

import (
	"errors"
	"strings"

	"github.com/bojanz/currency"
	"github.com/cockroachdb/apd/v3"
	"golang.org/x/text/feature/plural"
)

// localeFilters write in the language of the variant.
var localeFilters = map[string]filter{
	"money":     remembered(filter{minArgs: 1, maxArgs: 1, apply: onNumber(1, money).apply}),
	"number":    remembered(onNumber(1, groupedNumber)),
	"pluralize": {minArgs: 2, maxArgs: 3, apply: onNumber(3, pluralize).apply},
	"date":      dating(),
	"josa":      onText(1, 1, josa),
}

func money(c call, number *apd.Decimal) (value, error) {
	code := strings.ToUpper(c.text(0))
	places, known := currency.GetDigits(code)
	if !known {
		return nil, errors.New("the currency is not an ISO 4217 code such as KRW or USD")
	}
	if code == "KRW" && c.field.locale.isKorean() {
		// The sign ₩ is not in EUC-KR, so Korean carriers refuse a text that has it.
		digits, err := c.formatAmount(number, code, int(places), currency.DisplayNone)
		return digits + "원", err
	}
	return c.formatAmount(number, code, int(places), currency.DisplaySymbol)
}

func groupedNumber(c call, number *apd.Decimal) (value, error) {
	places, err := c.places(int(-number.Exponent))
	if err != nil {
		return nil, err
	}
	// The formatter needs some currency, although it shows none.
	return c.formatAmount(number, "USD", max(places, 0), currency.DisplayNone)
}

// plainSpaces replaces the no-break spaces that an SMS cannot carry cheaply, or at all.
var plainSpaces = strings.NewReplacer("\u00a0", " ", "\u202f", " ")

func (c call) formatAmount(number *apd.Decimal, code string, places int, display currency.Display) (string, error) {
	roundTo(number, places, apd.RoundHalfUp)
	number.Negative = number.Negative && !number.IsZero()
	amount, err := currency.NewAmount(number.Text('f'), code)
	if err != nil {
		return "", errNotANumber
	}
	formatter := *c.field.locale.numbers
	formatter.MinDigits, formatter.MaxDigits, formatter.CurrencyDisplay = uint8(places), uint8(places), display
	text := formatter.Format(amount)
	// This is the formatter's only sign that an amount is past its precision.
	if strings.Contains(text, "NaN") {
		return "", errors.New("the number has more digits than can be formatted")
	}
	if c.field.format != asHTML {
		text = plainSpaces.Replace(text)
	}
	return strings.TrimSpace(text), nil
}

var pluralForms = map[plural.Form]string{plural.Zero: "zero", plural.Two: "two", plural.Few: "few", plural.Many: "many"}

// pluralize takes a word for one, a word for other numbers, and CLDR's further forms by name.
func pluralize(c call, number *apd.Decimal) (value, error) {
	number.Reduce(number)
	whole, fraction, _ := strings.Cut(number.Abs(number).Text('f'), ".")
	digits := make([]byte, 0, len(whole)+len(fraction))
	for _, digit := range []byte(whole + fraction) {
		digits = append(digits, digit-'0')
	}
	form := plural.Cardinal.MatchDigits(c.field.locale.tag, digits, len(whole), len(fraction))
	if form == plural.One || whole == "1" && fraction == "" {
		return c.args[0], nil
	}
	if word := c.named(pluralForms[form]); word != nil {
		return word, nil
	}
	return c.args[1], nil
}
