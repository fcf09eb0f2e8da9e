package hive

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Fields of the structs Table, Partition, StorageDescriptor and FieldSchema.
const (
	tableStorage       = 7
	tablePartitionKeys = 8
	tableParameters    = 9
	tableType          = 12
	partitionStorage   = 6
	storageLocation    = 2
	columnName         = 1
	columnType         = 2
)

// insertOnlyTables is the capability without which Hive 3 will not describe such a table.
const insertOnlyTables = 2

var integerTypes = []string{"tinyint", "smallint", "int", "bigint"}

type table struct {
	// keys are the partition keys in their order, and types the type of each.
	keys, types []string
	location    string
	ownsData    bool
}

func (c *conn) table(ctx context.Context, s Selection) (table, error) {
	result, err := c.call(ctx, getTableReq, record{1: record{1: s.Database, 2: s.Table, 3: record{1: []int32{insertOnlyTables}}}})
	described := result.record(success).record(1)
	if errors.Is(err, errUnknownMethod) {
		// Hive has had the newer call since 2.3.
		result, err = c.call(ctx, getTable, record{1: s.Database, 2: s.Table})
		described = result.record(success)
	}
	if err != nil {
		return table{}, fmt.Errorf("table %s.%s: %w", s.Database, s.Table, err)
	}
	t := table{
		location: described.record(tableStorage).text(storageLocation),
		ownsData: described.text(tableType) == "MANAGED_TABLE" || strings.EqualFold(described.properties(tableParameters)["external.table.purge"], "true"),
	}
	for _, column := range listOf[record](described, tablePartitionKeys) {
		t.keys, t.types = append(t.keys, column.text(columnName)), append(t.types, column.text(columnType))
	}
	return t, nil
}

// selected returns the names of the partitions, as in "ds=2024-01-01/region=usa".
func (c *conn) selected(ctx context.Context, s Selection) ([]string, error) {
	t, err := c.table(ctx, s)
	if err != nil {
		return nil, err
	}
	return c.partitions(ctx, s, t)
}

func (c *conn) partitions(ctx context.Context, s Selection, t table) ([]string, error) {
	values, err := t.arrange(s)
	if err != nil || len(values) == 0 {
		return nil, err
	}
	var names []string
	for _, spelling := range t.spellings(values) {
		const all = int16(-1)
		result, err := c.call(ctx, getPartitionNamesPs, record{1: s.Database, 2: s.Table, 3: spelling, 4: all})
		if err != nil {
			return nil, err
		}
		// The metastore takes the values for patterns, in which a dot is any character, so it may list too many.
		names = append(names, slices.DeleteFunc(listOf[string](result, success), func(name string) bool { return !hasValues(name, spelling) })...)
	}
	return names, nil
}

// arrange puts the values in the order of the keys, with "" for any value. A key that the table lacks is an error,
// since to pass over it would select more.
func (t table) arrange(s Selection) ([]string, error) {
	values := make([]string, len(t.keys))
	for key, value := range s.Values {
		i := slices.IndexFunc(t.keys, func(known string) bool { return strings.EqualFold(known, key) })
		switch {
		case i < 0:
			return nil, fmt.Errorf("table %s.%s has no partition key %.60q; its keys are %q", s.Database, s.Table, key, t.keys)
		case value == "" || values[i] != "":
			return nil, fmt.Errorf("the partition key %q needs exactly one value", t.keys[i])
		}
		values[i] = value
	}
	return values, nil
}

// spellings returns the values as given and, if that differs, with whole numbers as Hive's SQL stores them: 7 for 07.
func (t table) spellings(values []string) [][]string {
	plain := slices.Clone(values)
	for i, value := range values {
		if number, err := strconv.ParseInt(value, 10, 64); err == nil && slices.Contains(integerTypes, t.types[i]) {
			plain[i] = strconv.FormatInt(number, 10)
		}
	}
	return slices.CompactFunc([][]string{values, plain}, slices.Equal)
}

func hasValues(name string, values []string) bool {
	return slices.EqualFunc(strings.Split(name, "/"), values, func(pair, want string) bool {
		_, escaped, _ := strings.Cut(pair, "=")
		value, err := url.PathUnescape(escaped)
		return want == "" || err == nil && value == want
	})
}
