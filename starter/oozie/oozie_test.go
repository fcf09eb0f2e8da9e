package oozie

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/internal/client"
	"howdah/internal/javazones"
)

func parse(v verb, line string) (arguments, error) {
	return v.parse(strings.Split(line, " "), pflag.NewFlagSet("", pflag.ContinueOnError))
}

func TestOptionsAreReadAsOozieReadsThem(t *testing.T) {
	type values = map[string][]string
	for line, want := range map[string]values{
		"-info a --len=5 -offset -1":    {"info": {"a"}, "len": {"5"}, "offset": {"-1"}},
		"-coordinfo a":                  {"info": {"a"}},
		"-Da=b=c -D d=e -D f g -Dh":     {"define": {"a=b=c", "d=e", "f=g", "h"}},
		"-Dflag -run":                   {"define": {"flag"}, "run": {""}},
		`-filter "status=KILLED"`:       {"filter": {"status=KILLED"}},
		`-Da="b" -value "a"="b"`:        {"define": {`a="b"`}, "value": {`"a"="b"`}},
		"-value -5 -filter=a=b -diff x": {"value": {"-5"}, "filter": {"a=b"}, "diff": {"x"}},
	} {
		got, err := parse(jobVerb(), line)
		require.NoError(t, err, line)
		assert.Equal(t, want, got.values, line)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"-info -verbose":     "Missing argument for option: info",
		"-kill a -suspend b": "already been selected: 'kill'",
		"-len many":          `-len must be a whole number, not "many"`,
		"-nocleanup=false":   "-nocleanup takes no value",
		"-X a":               "Unrecognized option: -X",
	} {
		_, err := parse(jobVerb(), line)
		assert.ErrorContains(t, err, want, line)
	}
}

func TestSqoopKeepsItsOwnWords(t *testing.T) {
	got, err := parse(sqoopVerb(), "-command import --username me --where a=1 -m 1 -config c -X -Dq=1 -config")
	require.NoError(t, err)
	assert.Equal(t, map[string][]string{"command": {"import", "--username", "me", "--where", "a=1", "-m", "1"}, "config": {"c"}}, got.values)
	assert.Equal(t, []string{"-Dq=1", "-config"}, got.passed)
}

func FuzzParse(f *testing.F) {
	f.Add(`-info a -Db=c -D d e --len=1 -- x`)
	f.Add(`-command a --b -P "c" -X - -=`)
	all := verbs()
	f.Fuzz(func(t *testing.T, line string) {
		for _, v := range all {
			got, err := parse(v, line)
			if err != nil {
				assert.IsType(t, usageError(""), err)
			} else if got.operation.run != nil {
				assert.True(t, got.has(got.operation.name))
			}
		}
	})
}

func TestTimesHaveJavasZoneNames(t *testing.T) {
	winter, summer := time.Date(2018, 1, 15, 12, 0, 0, 0, time.UTC), time.Date(2018, 7, 15, 12, 0, 0, 0, time.UTC)
	for id, want := range map[string][2]string{
		"GMT":               {"12:00 GMT", "12:00 GMT"},
		"PST":               {"04:00 PST", "05:00 PDT"},
		"America/Sao_Paulo": {"10:00 BRST", "09:00 BRT"},
		"Europe/Dublin":     {"12:00 GMT", "13:00 IST"},
		"GMT-0:30":          {"11:30 -00:30", "11:30 -00:30"},
		"GMT+8":             {"20:00 +08:00", "20:00 +08:00"},
		"Etc/GMT+3":         {"09:00 -03:00", "09:00 -03:00"},
	} {
		z, found := findZone(id)
		require.True(t, found, id)
		assert.Equal(t, "2018-01-15 "+want[0], z.format(client.Date{Time: winter}, false), id)
		assert.Equal(t, "2018-07-15 "+want[1], z.format(client.Date{Time: summer}, false), id)
	}
}

func TestEveryListedZoneHasRules(t *testing.T) {
	for z := range javazones.All() {
		_, found := findZone(z.ID)
		// tzdata has dropped the SystemV zones.
		assert.Equal(t, !strings.HasPrefix(z.ID, "SystemV/"), found, z.ID)
	}
}

func TestInstrumentsAreNamedByGroup(t *testing.T) {
	var groups instruments
	require.NoError(t, json.Unmarshal([]byte(`[{"group":"jobs","data":[{"name":"queue","value":12000000}]}]`), &groups))
	var out strings.Builder
	(&printer{w: &out}).singles("SAMPLERS", 9, groups.byName(), figure{key: "value", double: true})
	assert.Equal(t, "SAMPLERS\n---------\njobs.queue : 1.2E7\n", out.String())
}
