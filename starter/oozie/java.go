package oozie

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// javaText is any JSON value as Java prints it: a string without its quotes, and the rest as written.
type javaText string

func (t *javaText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = javaText(data)
	return nil
}

// hashMap is a JSON object in the order in which Oozie's client prints one, which is that of Java's HashMap: by bucket,
// and within a bucket as the members came.
type hashMap []member

type member struct {
	name string
	text javaText
	raw  json.RawMessage
}

func (m *hashMap) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return fmt.Errorf("%.40s is not a JSON object", data)
	}
	for decoder.More() {
		name, err := decoder.Token()
		next := member{name: fmt.Sprint(name)}
		if err := cmp.Or(err, decoder.Decode(&next.raw), json.Unmarshal(next.raw, &next.text)); err != nil {
			return err
		}
		*m = append(*m, next)
	}
	buckets := uint32(16)
	for len(*m) > int(buckets)*3/4 {
		buckets *= 2
	}
	slices.SortStableFunc(*m, func(a, b member) int { return cmp.Compare(spread(a.name)%buckets, spread(b.name)%buckets) })
	return nil
}

// spread is String.hashCode, as HashMap mixes it.
func spread(key string) (hash uint32) {
	for _, unit := range utf16.Encode([]rune(key)) {
		hash = 31*hash + uint32(unit)
	}
	return hash ^ hash>>16
}

func (m hashMap) String() string {
	var members []string
	for _, member := range m {
		members = append(members, fmt.Sprintf("%q:%s", member.name, member.raw))
	}
	return "{" + strings.Join(members, ",") + "}"
}
