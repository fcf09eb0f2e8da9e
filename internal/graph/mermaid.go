package graph

import (
	"bufio"
	"cmp"
	"strconv"
	"strings"
	"unicode"
)

// writeMermaid numbers the nodes, since a name such as "end" would be a keyword.
func (g *Graph) writeMermaid(w *bufio.Writer) {
	printf(w, "flowchart TD\n")
	for i, n := range g.nodes {
		look := looks[n.kind]
		printf(w, "  n%d%s\"%s\"%s\n", i, look.mermaidOpen, mermaidLabel(n.lines()), look.mermaidClose)
	}
	var errorEdges []string
	for i, e := range g.edges {
		switch {
		case e.onError:
			printf(w, "  n%d -.-> n%d\n", e.from, e.to)
			errorEdges = append(errorEdges, strconv.Itoa(i))
		case e.label != "":
			printf(w, "  n%d -->|\"%s\"| n%d\n", e.from, mermaidLabel(e.lines()), e.to)
		default:
			printf(w, "  n%d --> n%d\n", e.from, e.to)
		}
	}
	if len(errorEdges) > 0 {
		printf(w, "  linkStyle %s stroke:%s\n", strings.Join(errorEdges, ","), errorColor)
	}
	for i, n := range g.nodes {
		if n.status != "" || n.kind == killKind { // the rest follow the reader's theme
			printf(w, "  style n%d fill:%s,stroke:%s,color:%s\n", i, n.colors().fill, n.colors().border, ink)
		}
	}
}

// mermaidLabel is never empty, which would be a syntax error.
func mermaidLabel(lines []line) string {
	return cmp.Or(joinLines(lines, escapeMermaid, "<br>"), " ")
}

// escapeMermaid writes all punctuation as entity codes, since even in quotes Mermaid looks for
// Markdown, HTML, icons and formulas. Only "_" and "-" inside a word are safe as they are.
func escapeMermaid(s string) string {
	runes := []rune(s)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		// Mermaid takes any line that holds "direction TB" or the like for that statement.
		space := r == ' ' && !strings.HasSuffix(b.String(), "direction")
		joiner := (r == '_' || r == '-') && inWord(i-1) && inWord(i+1)
		if inWord(i) || space || joiner {
			b.WriteRune(r)
		} else {
			b.WriteString("#" + strconv.Itoa(int(r)) + ";")
		}
	}
	return b.String()
}
