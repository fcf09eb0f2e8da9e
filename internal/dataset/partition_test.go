package dataset

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSharePartitions(t *testing.T) {
	for other, want := range map[string]bool{
		"hcat://m/db/t/ds=1;hour=07":     true,
		"hcat://alias/DB/T/hour=7;ds=1":  true,
		"hcat://m/db/t/ds=1":             true,
		"hcat://m/db/t/region=usa":       true,
		"hcat://m/db/t":                  true,
		"hcat://m/db/t/ds=1;hour=08":     false,
		"hcat://m/db/t/ds=10":            false,
		"hcat://m/db/other/ds=1;hour=07": false,
		"hdfs://m/db/t/ds=1;hour=07":     false,
	} {
		assert.Equal(t, want, SharePartitions("hcat://m/db/t/ds=1;hour=07", other), other)
		assert.Equal(t, want, SharePartitions(other, "hcat://m/db/t/ds=1;hour=07"), other)
	}
}
