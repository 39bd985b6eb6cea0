package k8sobj

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	"k8s.io/apimachinery/pkg/api/resource"

	"kite/internal/values/object"
	"kite/runtime"
)

// Quantity is k8s.quantity.
var Quantity = &runtime.Builtin{
	Name:   "quantity",
	Doc:    `Returns an amount such as "500m" or "1Gi" as a value that adds, subtracts, scales and compares.`,
	Effect: runtime.Local, Returns: runtime.Shape{Form: runtime.PlainValue, Class: quantityClass},
	Params: []runtime.Param{paramTypes[formQuantity].Arg("value")},
	Run: func(c *runtime.Call) (starlark.Value, error) {
		q, err := toQuantity(c.Value("value"))
		if err != nil {
			return nil, err
		}
		return q, nil
	},
}

var quantityClass = &runtime.Class{
	Name: "quantity",
	Zero: new(quantity),
	Doc:  "An exact amount. value is the number it stands for, and milli_value its thousandths, rounded up.",
}

// A quantity is an immutable multiple of one billionth, at most 2^63-1 in size.
type quantity struct {
	amount *big.Rat
	format resource.Format
}

var (
	_ object.Convertible      = (*quantity)(nil)
	_ starlark.HasBinary      = (*quantity)(nil)
	_ starlark.HasUnary       = (*quantity)(nil)
	_ starlark.HasAttrs       = (*quantity)(nil)
	_ starlark.TotallyOrdered = (*quantity)(nil)

	largest     = big.NewRat(math.MaxInt64, 1)
	errTooLarge = errors.New("quantity is out of range: the largest is 2^63-1")
)

func toQuantity(v starlark.Value) (*quantity, error) {
	if q, ok := v.(*quantity); ok {
		return q, nil
	}
	if text, ok := data(v).(starlark.String); ok {
		parsed, err := parseQuantity(string(text))
		if err != nil {
			return nil, err
		}
		amount, _ := new(big.Rat).SetString(parsed.AsDec().String())
		// The parser caps a binary amount without a word.
		if parsed.Format == resource.BinarySI && new(big.Rat).Abs(amount).Cmp(largest) == 0 {
			return nil, errTooLarge
		}
		return newQuantity(amount, parsed.Format)
	}
	amount, err := exactly(v)
	if err != nil {
		return nil, err
	}
	return newQuantity(amount, resource.DecimalSI)
}

// checkQuantity fails as toQuantity does, but spares everyday text the exact arithmetic.
func checkQuantity(v starlark.Value) error {
	if text, ok := v.(starlark.String); ok {
		if parsed, err := parseQuantity(string(text)); err != nil || math.Abs(parsed.AsApproximateFloat64()) < 1<<62 {
			return err
		}
	}
	_, err := toQuantity(v)
	return err
}

// exactly reads a float as the decimal that it prints as, so 0.1 is one tenth.
func exactly(v starlark.Value) (*big.Rat, error) {
	switch v := v.(type) {
	case starlark.Int:
		return new(big.Rat).SetInt(v.BigInt()), nil
	case starlark.Float:
		if amount, ok := new(big.Rat).SetString(strconv.FormatFloat(float64(v), 'g', -1, 64)); ok {
			return amount, nil
		}
		return nil, fmt.Errorf("%s is not a finite number", v)
	}
	return nil, runtime.WrongType(v, "number")
}

// parseQuantity bounds the text first: Kubernetes' parser takes minutes over
// "1e-999999999", and reads a bare suffix as zero.
func parseQuantity(text string) (parsed resource.Quantity, err error) {
	const maxLength, maxExponent = 64, 64
	if len(text) > maxLength {
		return parsed, fmt.Errorf("quantity is longer than %d characters", maxLength)
	}
	suffix := strings.TrimLeft(text, "+-.0123456789")
	if len(suffix) > 1 && (suffix[0] == 'e' || suffix[0] == 'E') {
		if exponent, _ := strconv.ParseInt(suffix[1:], 10, 64); exponent > maxExponent || exponent < -maxExponent {
			return parsed, fmt.Errorf("the exponent of %q is out of range", text)
		}
	}
	parsed, err = resource.ParseQuantity(text)
	if err != nil || !strings.ContainsAny(text[:len(text)-len(suffix)], "0123456789") {
		return parsed, fmt.Errorf(`%q is not a quantity; write a number and a suffix, as in "500m", "2" or "1Gi"`, text)
	}
	return parsed, nil
}

func newQuantity(amount *big.Rat, format resource.Format) (*quantity, error) {
	if new(big.Rat).Abs(amount).Cmp(largest) > 0 {
		return nil, errTooLarge
	}
	const billion = 1e9
	return &quantity{new(big.Rat).SetFrac(countOf(amount, billion), big.NewInt(billion)), format}, nil
}

// countOf returns amount times perUnit, rounded away from zero as Kubernetes rounds.
func countOf(amount *big.Rat, perUnit int64) *big.Int {
	count := new(big.Int).Mul(amount.Num(), big.NewInt(perUnit))
	count, rest := count.QuoRem(count, amount.Denom(), new(big.Int))
	return count.Add(count, big.NewInt(int64(rest.Sign())))
}

// String returns the form that the API server would store.
func (q *quantity) String() string {
	parsed := resource.MustParse(q.amount.FloatString(9))
	return resource.NewDecimalQuantity(*parsed.AsDec(), q.format).String()
}

func (q *quantity) Type() string              { return "quantity" }
func (q *quantity) Freeze()                   {}
func (q *quantity) Truth() starlark.Bool      { return q.amount.Sign() != 0 }
func (q *quantity) Hash() (uint32, error)     { return starlark.String(q.amount.String()).Hash() }
func (q *quantity) JSONValue() starlark.Value { return starlark.String(q.String()) }
func (q *quantity) AttrNames() []string       { return []string{"milli_value", "value"} }

func (q *quantity) Attr(name string) (starlark.Value, error) {
	switch {
	case name == "milli_value":
		return starlark.MakeBigInt(countOf(q.amount, 1000)), nil
	case name == "value" && q.amount.IsInt():
		return starlark.MakeBigInt(q.amount.Num()), nil
	case name == "value":
		return toFloat(q.amount), nil
	}
	return nil, nil
}

func toFloat(amount *big.Rat) starlark.Float {
	f, _ := amount.Float64()
	return starlark.Float(f)
}

func (q *quantity) Cmp(other starlark.Value, _ int) (int, error) {
	return q.amount.Cmp(other.(*quantity).amount), nil
}

func (q *quantity) Unary(op syntax.Token) (starlark.Value, error) {
	switch op {
	case syntax.MINUS:
		return &quantity{new(big.Rat).Neg(q.amount), q.format}, nil
	case syntax.PLUS:
		return q, nil
	}
	return nil, nil
}

func (q *quantity) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	divisor, isQuantity := other.(*quantity)
	switch {
	case (op == syntax.PLUS || op == syntax.MINUS) && formQuantity.takes(other):
		return q.add(op, other, side)
	case (op == syntax.SLASH || op == syntax.SLASHSLASH) && isQuantity:
		if divisor.amount.Sign() == 0 {
			return nil, errDivision
		}
		ratio := new(big.Rat).Quo(q.amount, divisor.amount)
		if op == syntax.SLASH {
			return toFloat(ratio), nil
		}
		return starlark.MakeBigInt(new(big.Int).Div(ratio.Num(), ratio.Denom())), nil
	case (op == syntax.STAR || op == syntax.SLASH && side == starlark.Left) && formNumber.takes(other):
		return q.scale(op, other)
	}
	return nil, nil
}

var errDivision = errors.New("division by zero")

// add keeps the notation of the left operand, unless that is zero or no quantity.
func (q *quantity) add(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	operand, err := toQuantity(other)
	if err != nil {
		return nil, err
	}
	format := q.format
	if q.amount.Sign() == 0 && operand.amount.Sign() != 0 {
		format = operand.format
	}
	left, right := q.amount, operand.amount
	if side == starlark.Right {
		left, right = right, left
	}
	if op == syntax.MINUS {
		right = new(big.Rat).Neg(right)
	}
	return newQuantity(new(big.Rat).Add(left, right), format)
}

// scale rounds a binary quantity up to a whole number, since it counts bytes.
func (q *quantity) scale(op syntax.Token, number starlark.Value) (starlark.Value, error) {
	factor, err := exactly(number)
	if err != nil {
		return nil, err
	}
	if op == syntax.SLASH {
		if factor.Sign() == 0 {
			return nil, errDivision
		}
		factor.Inv(factor)
	}
	amount := factor.Mul(factor, q.amount)
	if q.format == resource.BinarySI {
		amount.SetInt(countOf(amount, 1))
	}
	return newQuantity(amount, q.format)
}
