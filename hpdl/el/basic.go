package el

import (
	"fmt"
	"net/url"
	"strings"

	"howdah/hpdl/el/javaregex"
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
