package el

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// toJSON writes v as json-simple does, which escapes more than encoding/json.
func toJSON(v Value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		return quoteJSON(v)
	case map[string]string:
		return objectJSON(v, hashtableOrder(v))
	case map[string]any:
		return objectJSON(v, slices.Sorted(maps.Keys(v)))
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = toJSON(item)
		}
		return "[" + strings.Join(items, ",") + "]"
	case float64:
		return FormatDouble(v)
	}
	return fmt.Sprint(v)
}

func objectJSON[V any](object map[string]V, keys []string) string {
	members := make([]string, len(keys))
	for i, key := range keys {
		members[i] = quoteJSON(key) + ":" + toJSON(object[key])
	}
	return "{" + strings.Join(members, ",") + "}"
}

func quoteJSON(s string) string {
	const special, letters = "\"\\/\b\f\n\r\t", `"\/bfnrt`
	out := []byte{'"'}
	for _, r := range s {
		switch i := strings.IndexRune(special, r); {
		case i >= 0:
			out = append(out, '\\', letters[i])
		case r < ' ', 0x7F <= r && r <= 0x9F, 0x2000 <= r && r <= 0x20FF:
			out = fmt.Appendf(out, `\u%04X`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return string(append(out, '"'))
}

// hashtableOrder lists keys as Java 8's Properties does: by bucket, last first.
// Keys that share a bucket are sorted, as the order of their arrival is unknown.
func hashtableOrder(m map[string]string) []string {
	buckets := 11
	for len(m) > buckets*3/4 {
		buckets = 2*buckets + 1
	}
	bucket := make(map[string]int, len(m))
	for key := range m {
		var hash uint32
		for _, c := range javaChars(key) {
			hash = 31*hash + uint32(c)
		}
		bucket[key] = int(hash&math.MaxInt32) % buckets
	}
	return slices.SortedFunc(maps.Keys(m), func(a, b string) int {
		return cmp.Or(cmp.Compare(bucket[b], bucket[a]), cmp.Compare(a, b))
	})
}

// parseJSON reads a JSON document, keeping whole numbers exact.
func parseJSON(text string) (Value, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var v Value
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	return withNumbers(v), nil
}

func withNumbers(v Value) Value {
	switch v := v.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		f, _ := parseDouble(v.String()) // every JSON number is a Java double
		return f
	case map[string]any:
		for key, item := range v {
			v[key] = withNumbers(item)
		}
	case []any:
		for i, item := range v {
			v[i] = withNumbers(item)
		}
	}
	return v
}
