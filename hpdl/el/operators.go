package el

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf16"
)

func isEmpty(v Value) bool {
	switch v := v.(type) {
	case map[string]string:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil || v == ""
}

// index reads a member. A key that is missing gives null.
func index(base, key Value) (Value, error) {
	name, isText := key.(string)
	switch base := base.(type) {
	case map[string]string:
		if value, ok := base[name]; ok && isText {
			return value, nil
		}
	case map[string]any:
		if isText {
			return base[name], nil
		}
	case []any:
		i, err := toInteger(key, 32)
		if err != nil || i < 0 || i >= int64(len(base)) {
			return nil, err
		}
		return base[i], nil
	default:
		return nil, fmt.Errorf("%s is not a map, so it has no member %s", describe(base), describe(key))
	}
	return nil, nil
}

// isDecimal reports whether v makes arithmetic floating. Any text with an e in it does.
func isDecimal(v Value) bool {
	text, _ := v.(string)
	return is[float64](v) || strings.ContainsAny(text, ".eE")
}

func negate(v Value) (Value, error) {
	if isDecimal(v) {
		f, err := toDouble(v)
		return -f, err
	}
	n, err := toInteger(v, 64)
	return -n, err
}

// both coerces two operands.
func both[T any](to func(Value) (T, error), a, b Value) (x, y T, err error) {
	if x, err = to(a); err == nil {
		y, err = to(b)
	}
	return x, y, err
}

func toLong(v Value) (int64, error) { return toInteger(v, 64) }

func arithmetic(op string, a, b Value) (Value, error) {
	if a == nil && b == nil {
		return int64(0), nil
	}
	apply := longArithmetic
	if op == "/" || isDecimal(a) || isDecimal(b) {
		apply = doubleArithmetic
	}
	value, err := apply(op, a, b)
	if err != nil && op == "+" {
		err = fmt.Errorf("%w; + only adds, so join text with concat(a, b) or ${a}${b}", err)
	}
	return value, err
}

func doubleArithmetic(op string, a, b Value) (Value, error) {
	x, y, err := both(toDouble, a, b)
	switch {
	case err != nil:
		return nil, err
	case op == "/":
		return x / y, nil
	case op == "%":
		return math.Mod(x, y), nil
	}
	return ring(op, x, y), nil
}

func longArithmetic(op string, a, b Value) (Value, error) {
	x, y, err := both(toLong, a, b)
	switch {
	case err != nil:
		return nil, err
	case op != "%":
		return ring(op, x, y), nil
	case y == 0:
		return nil, errors.New("a division by zero has no remainder")
	}
	return x % y, nil
}

// ring applies +, - or *. An int64 wraps around, as Java's long does.
func ring[T int64 | float64](op string, x, y T) T {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	}
	return x * y
}

func equal(a, b Value) (bool, error) {
	switch {
	case a == nil || b == nil:
		return a == nil && b == nil, nil
	case either[float64](a, b) || either[int64](a, b):
		order, err := compare(a, b)
		return order == 0, err
	case either[bool](a, b):
		x, y, err := both(toBool, a, b)
		return x == y, err
	case either[string](a, b):
		return toString(a) == toString(b), nil
	}
	return reflect.DeepEqual(a, b), nil
}

// ordered applies <, >, <= or >=. Null is neither less nor greater than anything.
func ordered(op string, a, b Value) (bool, error) {
	same, err := equal(a, b)
	if err != nil || same || a == nil || b == nil {
		return same && strings.HasSuffix(op, "="), err
	}
	order, err := compare(a, b)
	return (order < 0) == strings.HasPrefix(op, "<"), err
}

// compare orders two values that are not null. Only a number, not text that
// looks like one, makes the comparison numeric.
func compare(a, b Value) (int, error) {
	switch {
	case either[float64](a, b):
		x, y, err := both(toDouble, a, b)
		return compareDoubles(x, y), err
	case either[int64](a, b):
		x, y, err := both(toLong, a, b)
		return cmp.Compare(x, y), err
	case either[string](a, b), is[bool](a) && is[bool](b):
		return slices.Compare(javaChars(toString(a)), javaChars(toString(b))), nil
	}
	return 0, fmt.Errorf("%s and %s have no order", describe(a), describe(b))
}

// compareDoubles is Double.compare: -0.0 is below 0.0, and NaN is above all else.
func compareDoubles(x, y float64) int {
	if x == 0 && y == 0 {
		x, y = math.Copysign(1, x), math.Copysign(1, y)
	}
	return cmp.Compare(-y, -x) // cmp puts NaN lowest
}

func javaChars(s string) []uint16 { return utf16.Encode([]rune(s)) }
