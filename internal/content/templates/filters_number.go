package templates

import (
	"errors"

	"github.com/cockroachdb/apd/v3"
)

var numberFilters = map[string]filter{
	"plus":       arithmetic(exact.Add),
	"minus":      arithmetic(exact.Sub),
	"times":      arithmetic(exact.Mul),
	"modulo":     arithmetic(modulo),
	"divided_by": {minArgs: 1, maxArgs: 1, apply: divide},
	"at_least":   bound(-1),
	"at_most":    bound(+1),
	"abs":        onNumber(0, abs),
	"ceil":       onNumber(0, rounding(apd.RoundCeiling)),
	"floor":      onNumber(0, rounding(apd.RoundFloor)),
	"round":      onNumber(1, rounding(apd.RoundHalfUp)),
}

// operation stores what it makes of x and y in result.
type operation func(result, x, y *apd.Decimal) (apd.Condition, error)

func calculate(operate operation, a, b value) (value, error) {
	x, y, err := numbersOf(a, b)
	if err != nil {
		return nil, err
	}
	var result apd.Decimal
	if _, err := operate(&result, x, y); errors.Is(err, errZeroDivisor) {
		return nil, err
	} else if err != nil {
		return nil, errLongNumber
	}
	return valueOfNumber(&result, isInteger(a) && isInteger(b))
}

func arithmetic(operate operation) filter {
	return remembered(filter{minArgs: 1, maxArgs: 1, apply: func(c call) (value, error) { return calculate(operate, c.input, c.args[0]) }})
}

// modulo takes the sign of the divisor, as in Liquid.
func modulo(result, x, y *apd.Decimal) (apd.Condition, error) {
	if y.IsZero() {
		return 0, errZeroDivisor
	}
	condition, err := exact.Rem(result, x, y)
	if err != nil || result.IsZero() || result.Negative == y.Negative {
		return condition, err
	}
	return exact.Add(result, result, y)
}

// divide rounds the quotient of two integers down, as in Liquid.
func divide(c call) (value, error) {
	places, mode := quotientPlaces, apd.RoundHalfUp
	if isInteger(c.input) && isInteger(c.args[0]) {
		places, mode = 0, apd.RoundFloor
	}
	return calculate(func(result, x, y *apd.Decimal) (apd.Condition, error) {
		if y.IsZero() {
			return 0, errZeroDivisor
		}
		if condition, err := exact.Quo(result, x, y); err != nil {
			return condition, err
		}
		roundTo(result, places, mode)
		return 0, nil
	}, c.input, c.args[0])
}

// roundTo rounds in place. It stands in for Quantize, which ignores the mode
// for a number that has no digit left.
func roundTo(number *apd.Decimal, places int, mode apd.Rounder) {
	dropped := int64(-number.Exponent) - int64(places)
	if dropped <= 0 {
		return
	}
	var unit, rest apd.BigInt
	unit.Exp(apd.NewBigInt(10), apd.NewBigInt(dropped), nil)
	number.Coeff.QuoRem(&number.Coeff, &unit, &rest)
	number.Exponent += int32(dropped)
	if rest.Sign() != 0 && mode.ShouldAddOne(&number.Coeff, number.Negative, rest.Lsh(&rest, 1).Cmp(&unit)) {
		number.Coeff.Add(&number.Coeff, apd.NewBigInt(1))
	}
}

// bound replaces an input that lies on the given side of the argument.
func bound(side int) filter {
	return arithmetic(func(result, x, y *apd.Decimal) (apd.Condition, error) {
		if x.Cmp(y) == side {
			x = y
		}
		result.Set(x)
		return 0, nil
	})
}

func onNumber(maxArgs int, apply func(call, *apd.Decimal) (value, error)) filter {
	return filter{maxArgs: maxArgs, apply: func(c call) (value, error) {
		number, err := numberOf(c.input)
		if err != nil {
			return nil, err
		}
		return apply(c, number)
	}}
}

func abs(c call, number *apd.Decimal) (value, error) {
	return valueOfNumber(number.Abs(number), isInteger(c.input))
}

func rounding(mode apd.Rounder) func(call, *apd.Decimal) (value, error) {
	return func(c call, number *apd.Decimal) (value, error) {
		places, err := c.places(0)
		if err != nil {
			return nil, err
		}
		roundTo(number, places, mode)
		return valueOfNumber(number, places <= 0 || isInteger(c.input))
	}
}

// places returns the first argument as a number of decimal places.
func (c call) places(fallback int) (int, error) {
	if len(c.args) == 0 {
		return fallback, nil
	}
	places, err := integerOf(c.args[0])
	if places > maxNumberLength || places < -maxNumberLength {
		return 0, errLongNumber
	}
	return places, err
}
