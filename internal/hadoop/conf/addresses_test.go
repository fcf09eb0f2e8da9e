package conf

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNameNodes(t *testing.T) {
	config := settings("dfs.nameservices=ha,single", "dfs.ha.namenodes.ha=b, a", "dfs.ha.namenodes.broken=x",
		"dfs.namenode.rpc-address.ha.a=one:8021", "dfs.namenode.rpc-address.ha.b=two", "dfs.namenode.http-address.ha.a=0.0.0.0:50070",
		"dfs.namenode.rpc-address.single=three:9000")
	for authority, want := range map[string]string{
		"ha": "two:8020 one:8021", "ha:8020": "two:8020 one:8021", "single": "three:9000", "host": "host:8020", "[::1]:1": "[::1]:1",
	} {
		got, err := config.NameNodes(authority)
		assert.NoError(t, err)
		assert.Equal(t, want, strings.Join(got, " "))
	}
	web, err := config.WebNameNodes("ha", false)
	assert.NoError(t, err)
	assert.Equal(t, []string{"two:9870", "one:50070"}, web)
	assert.Equal(t, "ha", config.Nameservice("ONE:50070"))
	assert.Empty(t, config.Nameservice("one:8020"))

	for authority, want := range map[string]string{
		"broken": "set dfs.namenode.rpc-address.broken.x", "": "names no host", "h:99999": "HOST:PORT", "a:1,b:2": "HOST:PORT",
	} {
		_, err := config.NameNodes(authority)
		assert.ErrorContains(t, err, want)
	}
}

func TestResourceManagers(t *testing.T) {
	const p = "yarn.resourcemanager."
	single := settings(p+"hostname=rm", p+"scheduler.address=rm:9030", p+"webapp.address=web:80")
	pair := settings(p+"ha.enabled=true", p+"ha.rm-ids=a,b", p+"hostname.a=one", p+"address.b=two:9032", "yarn.http.policy=HTTPS_ONLY")
	for name, c := range map[string]struct {
		config  *Config
		address string
		want    []ResourceManager
	}{
		"no folder":    {nil, "host:8050", []ResourceManager{{"host:8050", "host:8030", "http://host:8088"}}},
		"configured":   {single, "", []ResourceManager{{"rm:8032", "rm:9030", "http://web:80"}}},
		"another name": {single, "yarn://alias", []ResourceManager{{"alias:8032", "alias:9030", "http://web:80"}}},
		"failover":     {pair, "label", []ResourceManager{{"one:8032", "one:8030", "https://one:8090"}, {"two:9032", "two:8030", "https://two:8090"}}},
	} {
		got, err := c.config.ResourceManagers(c.address)
		assert.NoError(t, err, name)
		assert.Equal(t, c.want, got, name)
	}
	for want, config := range map[string]*Config{
		"names no host":                       nil,
		"ha.rm-ids is not set":                settings(p + "ha.enabled=true"),
		"set yarn.resourcemanager.hostname.a": settings(p+"ha.enabled=true", p+"ha.rm-ids=a"),
	} {
		_, err := config.ResourceManagers("")
		assert.ErrorContains(t, err, want)
	}
}

func TestHistoryServer(t *testing.T) {
	for config, want := range map[*Config]HistoryServer{
		nil: {"rm:10020", "http://rm:19888"},
		settings("mapreduce.jobhistory.address=jhs:1", "mapreduce.jobhistory.webapp.address=0.0.0.0:2"): {"jhs:1", "http://jhs:2"},
	} {
		got, err := config.HistoryServer("rm:8032")
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
