package starter

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"howdah/internal/check"
)

func (c *cli) checkCommand() *cobra.Command {
	var overrides defines
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Report every problem in a tree of applications, offline",
		Long: `Finds workflows, coordinators and bundles under each PATH, follows their sub-workflows and includes, and reports every
problem as file:line:column. Name a properties file to check one job with exactly its properties: an undefined variable
is then an error. The exit status is 1 if there are errors.`,
		Example: `  howdah check oozie/
  howdah check load/job.properties -D day=2024-01-31 --map hdfs://analytics-hadoop/wmf/refinery/current=.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			properties, err := overrides.properties()
			if err != nil {
				return err
			}
			site, err := c.OfflineSite(c.settings)
			if err != nil {
				return err
			}
			report, err := check.Run(cmd.Context(), site, paths, properties)
			if err != nil {
				return err
			}
			if report.Files == 0 && len(report.Diagnostics) == 0 {
				// A pipeline that checks the wrong folder must not pass.
				return fmt.Errorf("there is no workflow, coordinator or bundle in %s; name a folder that holds one", strings.Join(paths, ", "))
			}
			write := report.WriteText
			if asJSON {
				write = report.WriteJSON
			}
			if err := write(c.stdout); err != nil || !report.Diagnostics.HasErrors() {
				return err
			}
			return errReported
		},
	}
	overrides.addFlag(cmd)
	addMapFlag(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a list of {file, line, column, severity, code, message}")
	return cmd
}
