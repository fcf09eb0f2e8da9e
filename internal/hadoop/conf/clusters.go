package conf

import (
	"fmt"
	"strings"
)

// Clusters holds the configuration of each cluster by its address. A nil Clusters has none.
type Clusters map[string]*Config

// anyCluster stands for every address that has no entry of its own.
const anyCluster = "*"

// LoadClusters reads folders named as in Oozie's hadoop.configurations: "ADDRESS=FOLDER", where the
// address is a NameNode's or ResourceManager's host:port, a nameservice, or "*" for all others.
// A folder alone means "*=FOLDER", and an entry may hold several, separated by commas.
func LoadClusters(entries ...string) (Clusters, error) {
	clusters := Clusters{}
	for entry := range strings.SplitSeq(strings.Join(entries, ","), ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		address, dir, named := strings.Cut(entry, "=")
		if !named {
			address, dir = anyCluster, entry
		}
		address, dir = authority(address), strings.TrimSpace(dir)
		if address == "" || dir == "" {
			return nil, fmt.Errorf("the Hadoop configuration %q is not of the form HOST:PORT=FOLDER or *=FOLDER", entry)
		}
		if clusters[address] != nil {
			return nil, fmt.Errorf("two Hadoop configuration folders are given for %q; keep one", address)
		}
		config, err := Load(dir)
		if err != nil {
			return nil, err
		}
		clusters[address] = config
	}
	return clusters, nil
}

// For returns the configuration for a host:port, nameservice or URI. If no folder serves it the
// result is nil, which is a Config with only defaults.
func (c Clusters) For(address string) *Config {
	if config, ok := c[authority(address)]; ok {
		return config
	}
	return c[anyCluster]
}

// authority reduces a URI or an address to its host and port, in lower case.
func authority(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	address, _, _ = strings.Cut(address, "/")
	return strings.ToLower(strings.TrimSpace(address))
}
