package coordinator

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"howdah/hpdl/el"
)

const hcatPrefix = "hcat://"

// Partition is what a URI such as hcat://host:9083/db/table/year=2024;month=01 names: a table, or part of one.
type Partition struct {
	// Servers are the addresses of the metastore.
	Servers         []string
	Database, Table string
	// Keys are in the URI's order, and Values holds the value of each. A whole table has none.
	Keys   []string
	Values map[string]string
}

// IsPartition reports whether a URI is one for ParsePartition, and not for a file system.
func IsPartition(uri string) bool { return strings.HasPrefix(uri, hcatPrefix) }

// ParsePartition reads an hcat URI. It may name several servers, as hcat://a:9083,hcat://b:9083/db/table does.
func ParsePartition(uri string) (Partition, error) {
	fault := fmt.Errorf("%.200q is not a partition; write hcat://host:port/database/table/key=value;key=value", uri)
	servers, path, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(uri, hcatPrefix), ","+hcatPrefix, ","), "/")
	path, err := url.PathUnescape(path)
	parts := strings.Split(strings.TrimRight(path, "/"), "/")
	p := Partition{Servers: strings.Split(servers, ","), Values: map[string]string{}}
	if err != nil || !IsPartition(uri) || len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") || slices.Contains(p.Servers, "") {
		return Partition{}, fault
	}
	p.Database, p.Table = parts[0], parts[1]
	for pair := range strings.FieldsFuncSeq(strings.Join(parts[2:], ""), func(r rune) bool { return r == ';' }) {
		key, value, _ := strings.Cut(pair, "=")
		if key == "" || value == "" || strings.Contains(value, "=") {
			return Partition{}, fault
		}
		if _, repeated := p.Values[key]; !repeated {
			p.Keys = append(p.Keys, key)
		}
		p.Values[key] = value
	}
	return p, nil
}

// spell writes each key and value in a format, with a separator between them.
func (p Partition) spell(format, separator string) string {
	pairs := make([]string, len(p.Keys))
	for i, key := range p.Keys {
		pairs[i] = fmt.Sprintf(format, key, p.Values[key])
	}
	return strings.Join(pairs, separator)
}

// onPartitions makes a function whose first argument names an event. It comes to null if the event has no instances.
func onPartitions(uris func(*Materialization, string) []string, call func([]Partition, el.Args) (el.Value, error), params ...el.Type) function {
	return function{event: "event", params: append([]el.Type{el.String}, params...), call: func(s *scope, a el.Args) (el.Value, error) {
		var partitions []Partition
		for _, uri := range uris(s.action, a.Text(0)) {
			p, err := ParsePartition(uri)
			if err != nil {
				return nil, err
			}
			partitions = append(partitions, p)
		}
		if partitions == nil {
			return nil, nil
		}
		return call(partitions, a)
	}}
}

func database(ps []Partition, _ el.Args) (el.Value, error)  { return ps[0].Database, nil }
func tableName(ps []Partition, _ el.Args) (el.Value, error) { return ps[0].Table, nil }

func partitionFilter(ps []Partition, a el.Args) (el.Value, error) {
	format := "%s='%s'"
	if strings.EqualFold(a.Text(1), "pig") {
		format = "%s=='%s'"
	}
	filters := make([]string, len(ps))
	for i, p := range ps {
		filters[i] = "(" + p.spell(format, " AND ") + ")"
	}
	return strings.Join(filters, " OR "), nil
}

func exportedPartition(ps []Partition, a el.Args) (el.Value, error) {
	if a.Text(1) != "hive-export" {
		return nil, fmt.Errorf("the type is %.60q; the only one is 'hive-export'", a.Text(1))
	}
	if len(ps) > 1 {
		return nil, errors.New("'hive-export' takes one partition; give the event one <instance>")
	}
	return ps[0].spell("%s='%s'", ","), nil
}

func storedPartition(ps []Partition, _ el.Args) (el.Value, error) {
	return "'" + ps[0].spell("%s=%s", ",") + "'", nil
}

func partitionValue(ps []Partition, a el.Args) (el.Value, error) {
	if value, ok := ps[0].Values[a.Text(1)]; ok {
		return value, nil
	}
	return nil, nil
}

func leastValue(ps []Partition, a el.Args) (el.Value, error) {
	return pickValue(ps, a.Text(1), slices.Min)
}

func greatestValue(ps []Partition, a el.Args) (el.Value, error) {
	return pickValue(ps, a.Text(1), slices.Max)
}

// pickValue chooses among the values of a key, which are compared as text.
func pickValue(ps []Partition, key string, pick func([]string) string) (el.Value, error) {
	values := make([]string, len(ps))
	for i, p := range ps {
		if values[i] = p.Values[key]; values[i] == "" {
			return nil, fmt.Errorf("the partition has no key %.60q, only %s", key, strings.Join(p.Keys, ", "))
		}
	}
	return pick(values), nil
}
