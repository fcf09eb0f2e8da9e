package starter

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"howdah/hpdl"
	"howdah/internal/filesystem"
	"howdah/internal/sharelib"
)

func (c *cli) sharelibCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sharelib", Short: "Make or list the libraries that Hive, Spark and other actions get"}
	path := cmd.PersistentFlags().String("path", "", "the sharelib's `folder`, on any file system (default: the setting sharelib.path, or /user/YOU/share/lib)")
	asJSON := cmd.PersistentFlags().Bool("json", false, "print the libraries and their files as JSON")
	create := &cobra.Command{
		Use:   "create [LIBRARY=PATH]...",
		Short: "Add a version to the sharelib, from what is installed on this machine",
		Long: `Adds a version to the sharelib. Its libraries come from HIVE_HOME, SPARK_HOME, PIG_HOME, SQOOP_HOME and HADOOP_HOME, and
from each argument, whose PATH is a file or a folder of files. The current version's other libraries are kept.
Servers use the new version within a minute.`,
		Example: `  SPARK_HOME=/opt/spark howdah sharelib create
  SQOOP_HOME=/opt/sqoop howdah sharelib create sqoop=mysql-connector.jar --path hdfs://analytics/user/oozie/share/lib`,
		RunE: func(cmd *cobra.Command, args []string) error {
			libraries, err := sharelib.Installed(os.Getenv, args)
			if err != nil {
				return err
			}
			if len(libraries) == 0 {
				return errors.New("found nothing to put in a sharelib; set HIVE_HOME, SPARK_HOME, PIG_HOME, SQOOP_HOME or HADOOP_HOME, or give LIBRARY=PATH")
			}
			catalog, root, err := c.sharelibCatalog(*path)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer stop()
			made, err := catalog.Create(ctx, root, libraries, time.Now())
			if err != nil {
				return err
			}
			return c.printSharelib(made, nil, *asJSON)
		},
	}
	list := &cobra.Command{
		Use:   "list [LIBRARY]...",
		Short: "List the sharelib's libraries, or the files of some",
		RunE: func(cmd *cobra.Command, args []string) error {
			catalog, root, err := c.sharelibCatalog(*path)
			if err != nil {
				return err
			}
			current, err := catalog.Get(cmd.Context(), root)
			if err != nil {
				return err
			}
			if len(current.Libraries) == 0 {
				return fmt.Errorf("there is no sharelib at %s; name Oozie's with the setting sharelib.path, or make one with 'howdah sharelib create'", current.Dir)
			}
			return c.printSharelib(current, args, *asJSON)
		},
	}
	cmd.AddCommand(create, list)
	return cmd
}

// sharelibCatalog also returns the root for a path that has no scheme.
func (c *cli) sharelibCatalog(path string) (*sharelib.Catalog, filesystem.Path, error) {
	site, err := c.ClusterSite(c.settings)
	if err != nil {
		return nil, filesystem.Path{}, err
	}
	s := c.settings.Sharelib
	if path != "" {
		s.Path, s.MappingFile = path, ""
	}
	if site.DefaultFS.IsZero() && s.Path == "" && s.MappingFile == "" {
		return nil, filesystem.Path{}, errors.New("no cluster is known; set HADOOP_CONF_DIR, or say where the sharelib is with --path or the setting sharelib.path")
	}
	return sharelib.NewCatalog(site.Files, s.Path, s.MappingFile), cmp.Or(site.DefaultFS, filesystem.LocalPath("/")), nil
}

// printSharelib prints the files of the named libraries, or if none is named a line for each.
func (c *cli) printSharelib(s *sharelib.Sharelib, names []string, asJSON bool) error {
	known := slices.Sorted(maps.Keys(s.Libraries))
	chosen := sharelib.Sharelib{Dir: s.Dir, Libraries: map[string][]sharelib.File{}}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has no library %q%s", s.Dir, name, hpdl.DidYouMean(name, known))
		}
		chosen.Libraries[name] = s.Libraries[name]
	}
	switch {
	case asJSON && len(names) > 0:
		return printJSON(c.stdout, chosen)
	case asJSON:
		return printJSON(c.stdout, s)
	case len(names) == 0:
		say(c.stdout, "%s", s.Dir)
		for _, name := range known {
			say(c.stdout, "  %-22s files: %d", name, len(s.Libraries[name]))
		}
	}
	for _, name := range names {
		for _, file := range s.Libraries[name] {
			say(c.stdout, "%s", file.Path)
		}
	}
	return nil
}
