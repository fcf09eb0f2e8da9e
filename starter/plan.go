package starter

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"howdah/hpdl/props"
	"howdah/internal/app"
	"howdah/internal/plan"
)

func (c *cli) planCommand() *cobra.Command {
	var overrides defines
	var request plan.Request
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "plan PATH",
		Short: "List a coordinator's or bundle's actions with their inputs, outputs and properties, offline",
		Long: `Lists the actions of the coordinator or bundle that PATH stands for: a definition, its folder, or a properties file that
names it. Every input is taken to exist. Without --to, a coordinator of more than 10,000 actions shows 100.
Warnings go to standard error. The exit status is 1 if the job would be refused, or would fail.`,
		Example: `  howdah plan load/coordinator.xml --from 2024-03-09 --to 2024-03-12
  howdah plan load/bundle.properties -D start_time=2024-01-01T00:00Z --map hdfs://prod/apps=. --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Properties, err = loadSchedule(args[0], overrides); err != nil {
				return err
			}
			site, err := c.OfflineSite(c.settings)
			if err != nil {
				return err
			}
			buffer := bufio.NewWriter(c.stdout)
			printer := plan.Text(buffer, harmless)
			if asJSON {
				printer = plan.JSON(buffer)
			}
			request.Now = time.Now()
			found, err := plan.Run(cmd.Context(), site, request, printer)
			err = errors.Join(err, printer.Close(), buffer.Flush())
			printDiagnostics(c.stderr, found)
			if err == nil && found.HasErrors() {
				return errReported
			}
			return err
		},
	}
	overrides.addFlag(cmd)
	addMapFlag(cmd)
	cmd.Flags().StringVar(&request.From, "from", "", "the first nominal `time` to show, as 2024-01-31T23:00Z or 2024-01-31")
	cmd.Flags().StringVar(&request.To, "to", "", "show only the nominal times before this `time`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a list of {number, nominalTime, inputs, outputs, conf}")
	return cmd
}

// loadSchedule is loadJob, except that a folder stands for its coordinator or bundle even if a workflow lies beside it.
func loadSchedule(path string, overrides defines) (*props.Set, error) {
	properties, err := loadJob(path, overrides)
	if err != nil || properties.Has(app.CoordinatorPath) || properties.Has(app.BundlePath) {
		return properties, err
	}
	for _, kind := range [][2]string{{"coordinator.xml", app.CoordinatorPath}, {"bundle.xml", app.BundlePath}} {
		if _, err := os.Stat(filepath.Join(path, kind[0])); err == nil {
			folder, _ := properties.Lookup(app.WorkflowPath)
			properties.Delete(app.WorkflowPath)
			properties.PutText(kind[1], folder)
			return properties, nil
		}
	}
	return nil, fmt.Errorf("%s is no coordinator or bundle, so it has no times to plan; name one, or try 'howdah check'", path)
}
