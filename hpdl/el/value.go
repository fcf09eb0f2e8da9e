package el

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Value is what an expression yields: nil for null, a string, a bool, an int64,
// a float64, a map[string]string for Java's Properties, or a map[string]any or
// []any of such values for JSON.
type Value = any

// normalize lets a table use Go's int.
func normalize(v Value) Value {
	if n, ok := v.(int); ok {
		return int64(n)
	}
	return v
}

func coerce(v Value, to Type) (Value, error) {
	switch to {
	case String:
		return toString(v), nil
	case Int:
		return toInteger(v, 32)
	case Long:
		return toInteger(v, 64)
	case Map:
		if v == nil || v == "" {
			return nil, nil
		}
		if !is[map[string]string](v) && !is[map[string]any](v) {
			return nil, fmt.Errorf("%s is not a map, such as wf:actionData() returns", describe(v))
		}
	}
	return v, nil
}

func is[T any](v Value) bool {
	_, ok := v.(T)
	return ok
}

func either[T any](a, b Value) bool { return is[T](a) || is[T](b) }

func toString(v Value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case bool:
		return strconv.FormatBool(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return FormatDouble(v)
	case map[string]string:
		entries := hashtableOrder(v)
		for i, key := range entries {
			entries[i] = key + "=" + v[key]
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	return toJSON(v)
}

func toBool(v Value) (bool, error) {
	switch v := v.(type) {
	case nil:
		return false, nil
	case bool:
		return v, nil
	case string:
		return strings.EqualFold(v, "true"), nil
	}
	return false, fmt.Errorf("%s is neither true nor false; compare it with something", describe(v))
}

// toInteger coerces to Java's int (32 bits) or long (64): a long wraps, a double
// is cut toward zero and saturates, and text must fit.
func toInteger(v Value, bits int) (int64, error) {
	switch v := v.(type) {
	case nil:
		return 0, nil
	case int64:
		return v << (64 - bits) >> (64 - bits), nil
	case float64:
		largest := int64(math.MaxInt64) >> (64 - bits)
		switch {
		case math.IsNaN(v):
			return 0, nil
		case v >= float64(largest):
			return largest, nil
		case v <= float64(-largest-1):
			return -largest - 1, nil
		}
		return int64(v), nil
	case string:
		if v == "" {
			return 0, nil
		}
		if n, err := strconv.ParseInt(v, 10, bits); err == nil {
			return n, nil
		}
		if _, ok := parseDouble(v); ok {
			return 0, fmt.Errorf("%s is not a whole number of %d bits; to read it as a decimal, multiply it by 1.0", describe(v), bits)
		}
	}
	return 0, notANumber(v)
}

func toDouble(v Value) (float64, error) {
	switch v := v.(type) {
	case nil:
		return 0, nil
	case int64:
		return float64(v), nil
	case float64:
		return v, nil
	case string:
		if f, ok := parseDouble(v); ok || v == "" {
			return f, nil
		}
	}
	return 0, notANumber(v)
}

func notANumber(v Value) error { return fmt.Errorf("%s is not a number", describe(v)) }

// javaDouble is what Double.valueOf accepts, which is not what strconv does.
var javaDouble = regexp.MustCompile(`^([+-]?(?:` +
	`(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|` +
	`0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+` +
	`))[fFdD]?$`)

func parseDouble(text string) (float64, bool) {
	switch text = Trim(text); text {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), true
	case "Infinity", "+Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	}
	match := javaDouble.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	f, _ := strconv.ParseFloat(match[1], 64) // out of range gives infinity, as in Java
	return f, true
}

// FormatDouble is Double.toString, with the fewest digits that identify f.
// Java before 19 printed a spare digit for a few values, most of them past 2^53.
func FormatDouble(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size == 0 || 1e-3 <= size && size < 1e7:
		return withPoint(strconv.FormatFloat(f, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
	power, _ := strconv.Atoi(exponent) // strconv wrote it
	return withPoint(digits) + "E" + strconv.Itoa(power)
}

func withPoint(digits string) string {
	if strings.Contains(digits, ".") {
		return digits
	}
	return digits + ".0"
}
