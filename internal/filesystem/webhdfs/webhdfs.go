// Package webhdfs serves webhdfs: and swebhdfs: paths through HDFS's REST API, as the job's user,
// with simple authentication.
package webhdfs

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"howdah/internal/filesystem"
	"howdah/internal/filesystem/hdfs/namespace"
	"howdah/internal/hadoop/conf"
)

// Register serves both schemes through registry. Clusters may be nil, if paths name a host.
func Register(registry *filesystem.Registry, clusters conf.Clusters) {
	register(registry, clusters, newTransport())
}

func register(registry *filesystem.Registry, clusters conf.Clusters, transport http.RoundTripper) {
	backend := namespace.Backend(clusters, func(site namespace.Site) (namespace.NameNode, error) {
		n := &nameNode{transport: transport, scheme: "http", user: site.User}
		secure := site.Root.Scheme() == "swebhdfs"
		if secure {
			n.scheme = "https"
		}
		var err error
		n.addresses, err = site.Config.WebNameNodes(site.Authority, secure)
		return n, err
	})
	registry.Register("webhdfs", backend)
	registry.Register("swebhdfs", backend)
}

// fileStatus is the API's FileStatus.
type fileStatus struct {
	PathSuffix, Type, Permission        string
	Length, BlockSize, ModificationTime int64
}

func (s fileStatus) decode() (namespace.Status, error) {
	bits, err := strconv.ParseInt(s.Permission, 8, 32)
	if err != nil {
		return namespace.Status{}, fmt.Errorf("the reply is not a WebHDFS file status: its permission is %q", s.Permission)
	}
	return namespace.Status{
		Name: s.PathSuffix, Dir: s.Type == "DIRECTORY", Size: s.Length, BlockSize: s.BlockSize, Bits: bits, Modified: s.ModificationTime,
	}, nil
}

func octal(bits int64) []string { return []string{strconv.FormatInt(bits, 8)} }

func withPermission(op string, permission namespace.Permission) url.Values {
	return url.Values{"op": {op}, "permission": octal(permission.Masked), "unmaskedpermission": octal(permission.Unmasked)}
}

func (n *nameNode) Status(ctx context.Context, name string) (namespace.Status, error) {
	var reply struct{ FileStatus fileStatus }
	if err := n.call(ctx, http.MethodGet, name, url.Values{"op": {"GETFILESTATUS"}}, &reply); err != nil {
		return namespace.Status{}, err
	}
	return reply.FileStatus.decode()
}

func (n *nameNode) List(ctx context.Context, name string) ([]namespace.Status, error) {
	var reply struct {
		FileStatuses *struct{ FileStatus []fileStatus }
	}
	err := n.call(ctx, http.MethodGet, name, url.Values{"op": {"LISTSTATUS"}}, &reply)
	if err != nil {
		return nil, err
	}
	if reply.FileStatuses == nil {
		return nil, errNotWebHDFS
	}
	entries := make([]namespace.Status, len(reply.FileStatuses.FileStatus))
	for i, status := range reply.FileStatuses.FileStatus {
		if entries[i], err = status.decode(); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// ask makes a call whose reply is true or false.
func (n *nameNode) ask(ctx context.Context, method, name string, query url.Values) (bool, error) {
	var reply struct{ Boolean *bool }
	if err := n.call(ctx, method, name, query, &reply); err != nil {
		return false, err
	}
	if reply.Boolean == nil {
		return false, errNotWebHDFS
	}
	return *reply.Boolean, nil
}

func (n *nameNode) Mkdirs(ctx context.Context, name string, permission namespace.Permission) error {
	_, err := n.ask(ctx, http.MethodPut, name, withPermission("MKDIRS", permission))
	return err
}

func (n *nameNode) Rename(ctx context.Context, source, target string) (bool, error) {
	return n.ask(ctx, http.MethodPut, source, url.Values{"op": {opRename}, "destination": {target}})
}

func (n *nameNode) Delete(ctx context.Context, name string) error {
	_, err := n.ask(ctx, http.MethodDelete, name, url.Values{"op": {"DELETE"}, "recursive": {"true"}})
	return err
}

func (n *nameNode) SetPermission(ctx context.Context, name string, bits int64) error {
	return n.call(ctx, http.MethodPut, name, url.Values{"op": {"SETPERMISSION"}, "permission": octal(bits)}, nil)
}

func (n *nameNode) SetGroup(ctx context.Context, name, group string) error {
	return n.call(ctx, http.MethodPut, name, url.Values{"op": {"SETOWNER"}, "group": {group}}, nil)
}

func (n *nameNode) SetReplication(ctx context.Context, name string, copies int) (bool, error) {
	return n.ask(ctx, http.MethodPut, name, url.Values{"op": {"SETREPLICATION"}, "replication": {strconv.Itoa(copies)}})
}
