package hpdl_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl"
)

func TestDiagnosticPrintsWhatIsKnownOfItsPlace(t *testing.T) {
	for want, pos := range map[string]hpdl.Pos{
		"w.xml:3:7: bad": {File: "w.xml", Line: 3, Column: 7},
		"w.xml:3: bad":   {File: "w.xml", Line: 3},
		"w.xml: bad":     {File: "w.xml"},
		"3:7: bad":       {Line: 3, Column: 7},
		"bad":            {},
	} {
		assert.EqualError(t, hpdl.Errorf(hpdl.E0701, pos, "bad"), want)
	}
}

func TestErrLeavesOutWarningsAndLeadsWithTheFirstError(t *testing.T) {
	diags := hpdl.Diagnostics{hpdl.Warnf(hpdl.CodeSpelling, hpdl.Pos{}, "odd")}
	require.NoError(t, diags.Err())

	diags = append(diags, hpdl.Errorf(hpdl.E0705, hpdl.Pos{}, "one"), hpdl.Errorf(hpdl.E0708, hpdl.Pos{}, "two"))
	err := fmt.Errorf("submit: %w", diags.Err())
	assert.EqualError(t, err, "submit: one\ntwo")
	first, ok := errors.AsType[hpdl.Diagnostic](err)
	require.True(t, ok)
	assert.Equal(t, hpdl.E0705, first.Code)
	assert.Equal(t, "odd", diags[0].Message)
}

func TestNearest(t *testing.T) {
	names := []string{"end", "cleanup", "load-1", "load-2", "a"}
	for name, want := range map[string]string{
		"cleanpu": "cleanup", "CLEANUP": "cleanup", "edn": "end", "load-3": "load-1", "load-22": "load-2",
		"b": "", "export": "", "": "",
	} {
		assert.Equal(t, want, hpdl.Nearest(name, names), name)
	}
}
