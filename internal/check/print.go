package check

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"howdah/hpdl"
)

// WriteText prints a line for each problem, as "file:line:column: severity: message [code]", and then a count.
func (r Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	errors := 0
	for _, d := range r.Diagnostics {
		if d.Severity == hpdl.Error {
			errors++
		}
		// A failed write shows at Flush.
		_, _ = fmt.Fprintln(out, printable(fmt.Sprintf("%s: %s: %s [%s]", d.Pos, d.Severity, d.Message, d.Code)))
	}
	_, _ = fmt.Fprintf(out, "%s checked: %s, %s\n", counted(r.Files, "file"), counted(errors, "error"), counted(len(r.Diagnostics)-errors, "warning"))
	return out.Flush()
}

// printable keeps what a file holds from breaking the line or steering the terminal.
func printable(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// WriteJSON prints a list of {file, line, column, severity, code, message}. Every entry has every key.
func (r Report) WriteJSON(w io.Writer) error {
	type entry struct {
		File     string        `json:"file"`
		Line     int           `json:"line"`
		Column   int           `json:"column"`
		Severity hpdl.Severity `json:"severity"`
		Code     hpdl.Code     `json:"code"`
		Message  string        `json:"message"`
	}
	entries := make([]entry, len(r.Diagnostics))
	for i, d := range r.Diagnostics {
		entries[i] = entry{d.File, d.Line, d.Column, d.Severity, d.Code, d.Message}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(entries)
}
