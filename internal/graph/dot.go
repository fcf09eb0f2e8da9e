package graph

import (
	"bufio"
	"strings"
)

// escapeDOT also covers "&", as Graphviz reads HTML entities in any label.
var escapeDOT = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace

func (g *Graph) writeDOT(w *bufio.Writer) {
	printf(w, "digraph \"%s\" {\n", escapeDOT(shorten(g.title, nameLength)))
	printf(w, "  node [fontname=Helvetica, fontsize=%g, style=filled];\n", nameSize)
	printf(w, "  edge [fontname=Helvetica, fontsize=%g, color=\"%s\"];\n", detailSize, edgeColor)
	for i, n := range g.nodes {
		c := n.colors()
		printf(w, "  n%d [label=\"%s\", %s, fillcolor=\"%s\", color=\"%s\"];\n",
			i, joinLines(n.lines(), escapeDOT, `\n`), looks[n.kind].dot, c.fill, c.border)
	}
	for _, e := range g.edges {
		printf(w, "  n%d -> n%d", e.from, e.to)
		switch {
		case e.onError:
			printf(w, ` [color="%s", style=dashed, weight=0]`, errorColor)
		case e.label != "":
			printf(w, ` [label="%s"]`, joinLines(e.lines(), escapeDOT, `\n`))
		}
		printf(w, ";\n")
	}
	printf(w, "}\n")
}
