//go:build hadoop

// Package recommendation runs examples/recommendation, unedited, and checks its table.
package recommendation

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"howdah/hpdl/props"
	"howdah/internal/filesystem"
	"howdah/internal/job"
	"howdah/internal/mail"
	"howdah/internal/mail/mailtest"
	"howdah/internal/wire"
	"howdah/test/hadoop/bed"
	"howdah/test/harness"
)

const (
	example = "../../../examples/recommendation"
	day     = "2024-03-01"
)

var rows = flag.Int("rows", 20_000, "the length of the behaviour log; the full size is 1000000")

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// shop is the example, installed as its README says.
type shop struct {
	*bed.Bed
	t     *testing.T
	inbox chan mailtest.Mail
}

func newShop(t *testing.T) shop {
	relay := mailtest.Start(t, mail.NoTLS)
	smtp := relay.Config
	s := shop{t: t, inbox: relay.Inbox, Bed: bed.New(t, fmt.Sprintf("smtp: {host: %s, port: %d, tls: %s, username: %s, password: %s}",
		smtp.Host, smtp.Port, smtp.TLS, smtp.Username, smtp.Password))}
	files, err := os.ReadDir(example)
	require.NoError(t, err)
	for _, file := range files {
		s.put("recommendation/"+file.Name(), s.read(file.Name()))
	}
	return s
}

func (s shop) read(name string) []byte {
	content, err := os.ReadFile(filepath.Join(example, name))
	require.NoError(s.t, err)
	return content
}

// put writes in the shop's folder, as the jobs' user.
func (s shop) put(name string, content []byte) {
	path := s.Home.Join("shop", name)
	fsys, err := s.Files.For(s.t.Context(), s.User, path)
	require.NoError(s.t, err)
	file, err := fsys.Create(s.t.Context(), path, filesystem.Exclusive)
	require.NoError(s.t, err)
	_, err = file.Write(content)
	require.NoError(s.t, errors.Join(err, file.Close()))
}

// run waits for as long as the steps' own time limits, and go test's, allow.
func (s shop) run(pairs ...string) (wire.Workflow, map[string]wire.Action) {
	properties, err := props.ParseProperties("job.properties", s.read("job.properties"))
	require.NoError(s.t, err)
	submitted, err := s.Submit(s.t.Context(), harness.Properties(pairs...).Over(properties), true)
	require.NoError(s.t, err)
	for progress := (wire.Progress{Version: -1}); !progress.Stopped && progress.Status != job.Suspended; {
		progress, err = s.Progress(s.t.Context(), submitted.ID, progress.Version, false)
		require.NoError(s.t, err)
		for _, action := range progress.Actions {
			if action.Millis > 0 {
				s.t.Log(action.Name, action.Status, time.Duration(action.Millis)*time.Millisecond, action.Message)
			}
		}
	}
	return s.Info(submitted.ID)
}

func TestTheTableMatchesAnIndependentCalculation(t *testing.T) {
	s := newShop(t)
	for _, part := range []string{"engines", "hive", "mariadb"} {
		s.Cluster.Run(t, "start", part)
	}
	database := s.User
	s.Cluster.Run(t, "sql", "-e", fmt.Sprintf("CREATE DATABASE %s; GRANT ALL ON %[1]s.* TO test@localhost; USE %[1]s; %s", database, s.read("table.sql")))
	t.Cleanup(func() { s.Cluster.Run(t, "sql", "-e", "DROP DATABASE "+database) })
	log, err := exec.Command("python3", filepath.Join(example, "generate.py"), "--day", day, "--rows", strconv.Itoa(*rows)).Output()
	require.NoError(t, err)
	require.Equal(t, *rows, bytes.Count(log, []byte("\n")))
	s.put("incoming/"+day+"/behaviour.csv", log)

	info, actions := s.run("database=" + strings.TrimSuffix(s.Cluster.MySQLURL, "test") + database)
	require.Equal(t, job.Succeeded, info.Status)
	want := topTen(string(log))
	require.NotEmpty(t, want)
	table := s.Cluster.Run(t, "sql", "--batch", "--skip-column-names", database, "-e", "SELECT * FROM recommendation ORDER BY item, place")
	assert.Equal(t, want, slices.Collect(strings.Lines(table)))
	t.Logf("%d rows of the log gave %d recommendations", *rows, len(want))

	_, err = s.HDFS.Stat(t.Context(), s.Home.Join("shop/archive", day, "behaviour.csv"))
	assert.NoError(t, err)
	assert.Contains(t, bed.Text(actions["check"].Data), fmt.Sprint("rows=", len(want)))
	assert.Contains(t, bed.Text(actions["similarity"].Stats), "REDUCE_INPUT_GROUPS")
	for _, node := range []string{"weigh", "similarity", "top-ten", "export"} {
		assert.Contains(t, bed.Text(actions[node].ExternalChildIDs), "job_", node)
	}
	assert.Empty(t, s.inbox)
}

func TestAStepThatFailsSendsMail(t *testing.T) {
	s := newShop(t)
	s.put("incoming/"+day+"/behaviour.csv", []byte("new\n"))
	s.put("archive/"+day+"/behaviour.csv", []byte("old\n"))
	info, _ := s.run()
	assert.Equal(t, job.Killed, info.Status)
	require.Len(t, s.inbox, 1)
	assert.Contains(t, (<-s.inbox).Data, "The recommendations for 2024-03-01 failed at archive")
}

// topTen works out the table's rows from each item's vector of customers, where the pipeline goes by each customer's pairs of items.
func topTen(log string) (table []string) {
	vectors := itemVectors(log)
	norms := map[int]float64{}
	byCustomer := map[int][]int{}
	for item, vector := range vectors {
		for customer, score := range vector {
			norms[item] += score * score
			byCustomer[customer] = append(byCustomer[customer], item)
		}
	}
	for _, item := range slices.Sorted(maps.Keys(vectors)) {
		dots := map[int]float64{}
		for customer, score := range vectors[item] {
			for _, other := range byCustomer[customer] {
				dots[other] += score * vectors[other][customer]
			}
		}
		delete(dots, item)
		// Six places, as in the table. Such texts sort as their numbers do.
		cosines := map[int]string{}
		for other, dot := range dots {
			cosines[other] = strconv.FormatFloat(dot/math.Sqrt(norms[item]*norms[other]), 'f', 6, 64)
		}
		related := slices.SortedFunc(maps.Keys(cosines), func(a, b int) int { return cmp.Or(cmp.Compare(cosines[b], cosines[a]), cmp.Compare(a, b)) })
		for i, other := range related[:min(10, len(related))] {
			table = append(table, fmt.Sprintf("%s\t%d\t%d\t%d\t%s\n", day, item, i+1, other, cosines[other]))
		}
	}
	return table
}

// itemVectors holds each customer's score for each item.
func itemVectors(log string) map[int]map[int]float64 {
	weights := map[string]float64{"buy": 5, "fav": 3, "car": 2, "pv": 1}
	vectors, seen := map[int]map[int]float64{}, map[string]bool{}
	for line := range strings.Lines(log) {
		fields := strings.Split(line, ",")
		if len(fields) != 4 || seen[line] || weights[fields[2]] == 0 || !strings.HasPrefix(fields[3], day) {
			continue
		}
		seen[line] = true
		customer, badCustomer := strconv.Atoi(fields[0])
		item, badItem := strconv.Atoi(fields[1])
		if badCustomer != nil || badItem != nil {
			continue
		}
		if vectors[item] == nil {
			vectors[item] = map[int]float64{}
		}
		vectors[item][customer] += weights[fields[2]]
	}
	return vectors
}
