package conf

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

// NameNodes returns the RPC addresses behind the authority of an hdfs: path: a nameservice's
// NameNodes in their order, or else the one host, on port 8020 unless it names another.
func (c *Config) NameNodes(authority string) ([]string, error) {
	return c.nameNodes(authority, "dfs.namenode.rpc-address", "8020")
}

// WebNameNodes is NameNodes for a webhdfs: path or, if secure, an swebhdfs: one.
func (c *Config) WebNameNodes(authority string, secure bool) ([]string, error) {
	if secure {
		return c.nameNodes(authority, "dfs.namenode.https-address", "9871")
	}
	return c.nameNodes(authority, "dfs.namenode.http-address", "9870")
}

// Nameservice returns the nameservice that has a NameNode at this RPC or web address, or "".
func (c *Config) Nameservice(address string) string {
	has := func(addresses []string, _ error) bool {
		return slices.ContainsFunc(addresses, func(a string) bool { return strings.EqualFold(a, address) })
	}
	for _, service := range c.List("dfs.nameservices") {
		if has(c.NameNodes(service)) || has(c.WebNameNodes(service, false)) || has(c.WebNameNodes(service, true)) {
			return service
		}
	}
	return ""
}

func (c *Config) nameNodes(authority, key, port string) ([]string, error) {
	// Hadoop ignores a port after the name of a nameservice.
	service, _ := splitAddress(authority)
	var suffixes []string
	for _, id := range c.List("dfs.ha.namenodes." + service) {
		suffixes = append(suffixes, "."+service+"."+id)
	}
	if suffixes == nil && service == authority && c.Get("dfs.namenode.rpc-address."+service) != "" {
		suffixes = []string{"." + service}
	}
	if suffixes == nil {
		address, err := completeAddress(authority, "", port)
		if err != nil {
			return nil, fmt.Errorf("NameNode: %w", err)
		}
		return []string{address}, nil
	}
	var addresses []string
	for _, suffix := range suffixes {
		host, _ := splitAddress(c.Get("dfs.namenode.rpc-address" + suffix))
		address, err := completeAddress(c.Get(key+suffix), host, port)
		if err != nil {
			return nil, fmt.Errorf("nameservice %q: %w; set %s in hdfs-site.xml", service, err, key+suffix)
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// ResourceManager is where one ResourceManager listens.
type ResourceManager struct {
	// Client takes submissions and Scheduler serves ApplicationMasters. Each is a host:port.
	Client, Scheduler string
	// Web is a URL with no path.
	Web string
}

// ResourceManagers returns the ResourceManagers behind a workflow's resource-manager, or the
// configured ones if address is "". With failover enabled the address is only a label, as in Hadoop.
func (c *Config) ResourceManagers(address string) ([]ResourceManager, error) {
	const prefix = "yarn.resourcemanager."
	if !c.Bool(prefix + "ha.enabled") {
		manager, err := c.resourceManager(authority(address), "")
		if err != nil {
			return nil, fmt.Errorf("ResourceManager: %w", err)
		}
		return []ResourceManager{manager}, nil
	}
	var managers []ResourceManager
	for _, id := range c.List(prefix + "ha.rm-ids") {
		manager, err := c.resourceManager("", "."+id)
		if err != nil {
			return nil, fmt.Errorf("ResourceManager %q: %w; set %shostname.%s in yarn-site.xml", id, err, prefix, id)
		}
		managers = append(managers, manager)
	}
	if managers == nil {
		return nil, fmt.Errorf("%sha.enabled is true, but %[1]sha.rm-ids is not set in yarn-site.xml", prefix)
	}
	return managers, nil
}

func (c *Config) resourceManager(address, suffix string) (manager ResourceManager, err error) {
	setting := func(name string) string { return c.Get("yarn.resourcemanager." + name + suffix) }
	configuredHost, configuredPort := splitAddress(setting("address"))
	configuredHost = cmp.Or(configuredHost, setting("hostname"))
	if manager.Client, err = completeAddress(address, configuredHost, cmp.Or(configuredPort, "8032")); err != nil {
		return ResourceManager{}, err
	}
	host, _ := splitAddress(manager.Client)
	// If the workflow names another host than the site files do, only their ports apply.
	beside := func(name, port string) (string, error) {
		ownHost, ownPort := splitAddress(setting(name))
		if ownHost == "" || isWildcard(ownHost) || strings.EqualFold(ownHost, configuredHost) {
			ownHost = host
		}
		return completeAddress("", ownHost, cmp.Or(ownPort, port))
	}
	if manager.Scheduler, err = beside("scheduler.address", "8030"); err != nil {
		return ResourceManager{}, err
	}
	scheme, name, port := "http://", "webapp.address", "8088"
	if c.Get("yarn.http.policy") == "HTTPS_ONLY" {
		scheme, name, port = "https://", "webapp.https.address", "8090"
	}
	web, err := beside(name, port)
	manager.Web = scheme + web
	return manager, err
}

// HistoryServer is where the MapReduce job history server listens.
type HistoryServer struct {
	// RPC is a host:port, and Web a URL with no path.
	RPC, Web string
}

// HistoryServer returns the job history server. Unless the site files name its host, it is
// taken to run on that of the ResourceManager at the given address.
func (c *Config) HistoryServer(resourceManager string) (HistoryServer, error) {
	managers, err := c.ResourceManagers(resourceManager)
	if err != nil {
		return HistoryServer{}, err
	}
	host, _ := splitAddress(managers[0].Client)
	rpc, err := completeAddress(c.Get("mapreduce.jobhistory.address"), host, "10020")
	if err != nil {
		return HistoryServer{}, fmt.Errorf("mapreduce.jobhistory.address: %w", err)
	}
	host, _ = splitAddress(rpc)
	scheme, key, port := "http://", "mapreduce.jobhistory.webapp.address", "19888"
	if c.Get("mapreduce.jobhistory.http.policy") == "HTTPS_ONLY" {
		scheme, key, port = "https://", "mapreduce.jobhistory.webapp.https.address", "19890"
	}
	web, err := completeAddress(c.Get(key), host, port)
	if err != nil {
		return HistoryServer{}, fmt.Errorf("%s: %w", key, err)
	}
	return HistoryServer{RPC: rpc, Web: scheme + web}, nil
}

// splitAddress is net.SplitHostPort for an address that may lack its port.
func splitAddress(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return strings.Trim(address, "[]"), ""
	}
	return host, port
}

// isWildcard reports whether a host means "every interface", which tells a client nothing.
func isWildcard(host string) bool { return net.ParseIP(host).IsUnspecified() }

// completeAddress fills in the host and port that an address lacks.
func completeAddress(address, defaultHost, defaultPort string) (string, error) {
	host, port := splitAddress(address)
	if host == "" || isWildcard(host) {
		host = defaultHost
	}
	if host == "" || isWildcard(host) {
		return "", fmt.Errorf("the address %q names no host", address)
	}
	port = cmp.Or(port, defaultPort)
	badHost := strings.ContainsAny(host, " ,/?#@${}") || strings.Contains(host, ":") && net.ParseIP(host) == nil
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || badHost {
		return "", fmt.Errorf("%q is not an address of the form HOST:PORT", cmp.Or(address, host+":"+port))
	}
	return net.JoinHostPort(host, port), nil
}
