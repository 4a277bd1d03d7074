package v1alpha1

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strconv"
)

// Values is a JSON object, kept as text so that no number passes through a float.
//
// +kubebuilder:validation:Type=object
// +kubebuilder:pruning:PreserveUnknownFields
type Values struct {
	// Raw is the object's JSON text.
	Raw []byte `json:"-"`
}

// NewValues encodes a map or a struct.
func NewValues[T any](object T) (*Values, error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	values := &Values{}
	return values, values.UnmarshalJSON(raw)
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Values) UnmarshalJSON(raw []byte) error {
	if !bytes.HasPrefix(raw, []byte("{")) {
		return errors.New(`variables and data must be objects, such as {"name": "Kim"}`)
	}
	v.Raw = bytes.Clone(raw)
	return nil
}

// stringOrNumber matches strings too, so that digits inside them are passed over.
var stringOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*`)

// MarshalJSON implements json.Marshaler. The API server holds a number as an
// int64 or a float64, so one that would lose digits there is written as a string.
func (v Values) MarshalJSON() ([]byte, error) {
	if len(v.Raw) == 0 {
		return []byte("{}"), nil
	}
	if !mayBeInexact(v.Raw) {
		return bytes.Clone(v.Raw), nil
	}
	return stringOrNumber.ReplaceAllFunc(v.Raw, func(token []byte) []byte {
		if isInexactNumber(token) {
			return strconv.AppendQuote(nil, string(token))
		}
		return token
	}), nil
}

// Exact reports whether every number in the object passes IsExactNumber.
func (v *Values) Exact() bool {
	return v == nil || !mayBeInexact(v.Raw) || !slices.ContainsFunc(stringOrNumber.FindAll(v.Raw, -1), isInexactNumber)
}

// mayBeInexact spares most objects the expression, which is slow: a number
// is exact unless it has an exponent or more than 15 digits.
func mayBeInexact(raw []byte) bool {
	const exactDigits = 15
	digits := 0
	for _, c := range raw {
		switch {
		case '0' <= c && c <= '9':
			if digits++; digits > exactDigits {
				return true
			}
		case digits > 0 && (c == 'e' || c == 'E'):
			return true
		case c != '.':
			digits = 0
		}
	}
	return false
}

func isInexactNumber(token []byte) bool { return token[0] != '"' && !IsExactNumber(string(token)) }

// MaxExactFloat is where a float64 stops holding every integer.
const MaxExactFloat = 1 << 53

// IsExactNumber reports whether a JSON number keeps its value as an int64, or
// as a float64 below MaxExactFloat.
func IsExactNumber(number string) bool {
	// No float64 is written that long, and the time to compare grows with the square of the length.
	const longest = 1000
	if len(number) > longest {
		return false
	}
	if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		return true
	}
	float, err := strconv.ParseFloat(number, 64)
	if err != nil || float >= MaxExactFloat || float <= -MaxExactFloat {
		return false
	}
	written, _, err := big.ParseFloat(number, 10, uint(4*len(number)+64), big.ToNearestEven)
	if err != nil {
		return false
	}
	kept, _, err := big.ParseFloat(strconv.FormatFloat(float, 'g', -1, 64), 10, written.Prec(), big.ToNearestEven)
	return err == nil && written.Cmp(kept) == 0
}
