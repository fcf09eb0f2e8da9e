package el

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"howdah/hpdl/el/javaregex"
	"howdah/hpdl/props"
)

func firstNotNull(a Args) (Value, error) {
	if a[0] != nil {
		return a[0], nil
	}
	return a[1], nil
}

var concat = Function{
	params: []Type{String, String},
	call:   func(_ any, a Args) (Value, error) { return a.Text(0) + a.Text(1), nil },
	joins:  true,
}

func trim(a Args) (Value, error) { return Trim(a.Text(0)), nil }

func replaceAll(a Args) (Value, error) {
	re, err := javaregex.Compile(a.Text(1))
	if err != nil {
		return nil, err
	}
	return re.ReplaceAll(a.Text(0), a.Text(2), MaxText)
}

// appendAll keeps Oozie's oddity: the delimiter splits as a regular expression,
// but joins as plain text.
func appendAll(a Args) (Value, error) {
	text, suffix, delimiter := a.Text(0), a.Text(1), a.Text(2)
	re, err := javaregex.Compile(delimiter)
	if err != nil {
		return nil, err
	}
	items, err := re.Split(text)
	if err != nil || len(items) == 0 {
		return "", err
	}
	if (len(items)-1)*(len(suffix)+len(delimiter)) > MaxText {
		return nil, fmt.Errorf("the result is longer than %d bytes", MaxText)
	}
	joined := strings.Join(items, suffix+delimiter) + suffix
	if strings.HasPrefix(text, delimiter) && items[0] != "" {
		return suffix + joined, nil
	}
	return joined, nil
}

// javaFormEncoding covers the two characters on which Java's URLEncoder and Go differ.
var javaFormEncoding = strings.NewReplacer("%2A", "*", "~", "%7E")

func urlEncode(a Args) (Value, error) {
	return javaFormEncoding.Replace(url.QueryEscape(a.Text(0))), nil
}

func timestamp(w Workflow, _ Args) (Value, error) {
	return w.Now().Format("2006-01-02T15:04Z0700"), nil
}

// Oozie escapes the results of the to...Str functions for XML, because it parses
// the node again. We do not, so they are plain text.

func toJSONStr(a Args) (Value, error) { return toJSON(a[0]), nil }

// toPropertiesStr starts with the two comment lines that Properties.store writes.
func toPropertiesStr(w Workflow, a Args) (Value, error) {
	data, err := textMap(a[0])
	if err != nil {
		return nil, err
	}
	header := w.Now().Format("#\n#Mon Jan 02 15:04:05 MST 2006\n")
	return header + propertySet(data, hashtableOrder(data)).Properties(), nil
}

func toConfigurationStr(a Args) (Value, error) {
	data, err := textMap(a[0])
	if err != nil {
		return nil, err
	}
	return propertySet(data, slices.Sorted(maps.Keys(data))).XML()
}

func textMap(v Value) (map[string]string, error) {
	data, ok := v.(map[string]string)
	if !ok {
		return nil, errors.New("it needs a map of text, such as wf:actionData() returns")
	}
	return data, nil
}

func propertySet(data map[string]string, order []string) *props.Set {
	var set props.Set
	for _, name := range order {
		set.Put(name, data[name])
	}
	return &set
}
