package starter

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"howdah/hpdl"
	"howdah/internal/graph"
)

func (c *cli) graphCommand() *cobra.Command {
	var overrides defines
	var options graph.Options
	var format, output string
	cmd := &cobra.Command{
		Use:   "graph PATH",
		Short: "Draw a workflow, coordinator or bundle",
		Long: `Draws the application that PATH stands for: a definition, its folder, or a properties file that names it.
The format is that of --format, or else of the output file's extension, or else SVG.`,
		Example: `  howdah graph examples/word-report -o word-report.png
  howdah graph workflow.xml --format mermaid`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen, err := graph.ParseFormat(cmp.Or(format, strings.TrimPrefix(filepath.Ext(output), "."), "svg"))
			if err != nil {
				return err
			}
			if chosen == graph.PNG && output == "" && isTerminal(c.stdout) {
				return errors.New("a PNG cannot be shown on a terminal; name a file with -o")
			}
			if ext := filepath.Ext(output); output != "" && (ext == ".xml" || ext == ".properties" || filepath.Clean(output) == filepath.Clean(args[0])) {
				return fmt.Errorf("%s has the name of an application's file; give the picture another, such as graph.%s", output, chosen)
			}
			g, err := c.loadGraph(cmd.Context(), args[0], overrides, options)
			if err != nil {
				return err
			}
			var picture bytes.Buffer
			if err := g.Write(&picture, chosen); err != nil {
				return err
			}
			if output != "" {
				return os.WriteFile(output, picture.Bytes(), 0o666)
			}
			_, err = picture.WriteTo(c.stdout)
			return err
		},
	}
	overrides.addFlag(cmd)
	addMapFlag(cmd)
	cmd.Flags().StringVarP(&format, "format", "f", "", "svg, png, dot or mermaid")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write, in place of standard output")
	cmd.Flags().BoolVar(&options.ShowKill, "show-kill", false, "draw the error edges that lead to kill nodes")
	return cmd
}

func (c *cli) loadGraph(ctx context.Context, path string, overrides defines, options graph.Options) (*graph.Graph, error) {
	properties, err := loadJob(path, overrides)
	if err != nil {
		return nil, err
	}
	site, err := c.OfflineSite(c.settings)
	if err != nil {
		return nil, err
	}
	file, src, err := site.ReadDefinition(ctx, properties)
	if err != nil {
		return nil, err
	}
	parse := hpdl.Options{CustomNamespaces: site.CustomNamespaces}
	var g *graph.Graph
	var diagnostics hpdl.Diagnostics
	switch kind := hpdl.KindOf(src); kind {
	case hpdl.KindCoordinator:
		g, diagnostics = draw(hpdl.ParseCoordinator(file, src, parse))(graph.FromCoordinator)
	case hpdl.KindBundle:
		g, diagnostics = draw(hpdl.ParseBundle(file, src, parse))(graph.FromBundle)
	case hpdl.KindDatasets, hpdl.KindConfiguration:
		return nil, fmt.Errorf("%s holds %s; name a workflow, a coordinator or a bundle", file, kind)
	default:
		g, diagnostics = draw(hpdl.ParseWorkflow(file, src, parse))(func(w *hpdl.Workflow) *graph.Graph { return graph.FromWorkflow(w, options) })
	}
	if g == nil {
		return nil, diagnostics.Err()
	}
	// A picture of a faulty definition helps to find the fault.
	if err := diagnostics.Err(); err != nil {
		c.report(err)
	}
	return g, nil
}

// draw passes a model on to be drawn, if the parser gave one.
func draw[Model any](model *Model, diagnostics hpdl.Diagnostics) func(func(*Model) *graph.Graph) (*graph.Graph, hpdl.Diagnostics) {
	return func(from func(*Model) *graph.Graph) (*graph.Graph, hpdl.Diagnostics) {
		if model == nil {
			return nil, diagnostics
		}
		return from(model), diagnostics
	}
}
