package oozie

import (
	"cmp"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"

	"howdah/internal/client"
)

var ruler = strings.Repeat("-", 132)

// printer writes Oozie's layouts. After a write has failed it keeps the error, and writes no more.
type printer struct {
	w           io.Writer
	err         error
	zone, local zone
	verbose     bool
}

func (p *printer) text(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.w, text)
	}
}

func (p *printer) line(lines ...string) { p.text(strings.Join(lines, "\n") + "\n") }

func (p *printer) json(value any) {
	encoder := json.NewEncoder(p.w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	p.err = cmp.Or(p.err, encoder.Encode(value))
}

// fields prints labels and values in turn, with the colons at a column.
func (p *printer) fields(column int, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		p.line(pad(pairs[i], column) + ": " + pairs[i+1])
	}
}

// A table has a ruler under each row. Cells are padded to their widths, and never cut, so a long one runs into the
// next. Without widths, tabs separate them.
type table struct {
	p      *printer
	widths []int
}

func (p *printer) table(widths ...int) table { return table{p, widths} }

func (t table) row(cells ...string) { t.p.line(t.join(cells...), ruler) }

func (t table) join(cells ...string) string {
	if t.widths == nil {
		return strings.Join(cells, "\t")
	}
	var row strings.Builder
	for i, cell := range cells {
		row.WriteString(pad(cell, t.widths[i]))
	}
	return row.String()
}

// pad counts as Java does.
func pad(text string, width int) string {
	for _, r := range text {
		width -= utf16.RuneLen(r)
	}
	return text + strings.Repeat(" ", max(width, 0))
}

// date has seconds only in verbose output, and minute never does.
func (p *printer) date(d client.Date) string   { return p.zone.format(d, p.verbose) }
func (p *printer) minute(d client.Date) string { return p.zone.format(d, false) }

func dash(text string) string { return cmp.Or(text, "-") }

func null(text *string) string {
	if text == nil {
		return "null"
	}
	return *text
}

func itoa(n int) string { return strconv.Itoa(n) }
