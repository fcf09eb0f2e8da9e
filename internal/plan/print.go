package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// JSON returns a printer of a JSON list, with one action to a line.
func JSON(w io.Writer) Printer { return &jsonPrinter{w: w} }

type jsonPrinter struct {
	w       io.Writer
	started bool
}

func (p *jsonPrinter) Print(a Action) error {
	var line bytes.Buffer
	if p.started {
		line.WriteString(",\n")
	} else {
		line.WriteString("[\n")
	}
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(a); err != nil {
		return err
	}
	p.started = true
	_, err := p.w.Write(bytes.TrimSuffix(line.Bytes(), []byte("\n")))
	return err
}

func (p *jsonPrinter) Close() error {
	end := "[]\n"
	if p.started {
		end = "\n]\n"
	}
	_, err := io.WriteString(p.w, end)
	return err
}

// Text returns a printer for people. Of an action's properties it shows those that the coordinator gives it. Each
// action's text goes through clean, which makes it fit for a terminal.
func Text(w io.Writer, clean func(string) string) Printer { return textPrinter{w, clean} }

type textPrinter struct {
	w     io.Writer
	clean func(string) string
}

func (p textPrinter) Print(a Action) error {
	lines := []string{fmt.Sprintf("%s@%d  %s", a.Coordinator, a.Number, a.NominalTime)}
	if a.local != "" {
		lines[0] += "  (" + a.local + ")"
	}
	if a.Skipped {
		lines[0] += "  SKIPPED"
	}
	lines = slices.Concat(lines, eventLines("in  ", a.Inputs, a.Dropped), eventLines("out ", a.Outputs, a.Dropped))
	for _, name := range a.own {
		lines = append(lines, fmt.Sprintf("  conf %s = %s", name, a.Conf[name]))
	}
	_, err := io.WriteString(p.w, p.clean(strings.Join(lines, "\n"))+"\n")
	return err
}

func eventLines(label string, events map[string][]string, dropped map[string]int) []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(events)) {
		values := events[name]
		if n := dropped[name]; n > 0 {
			values = append(slices.Clip(values), fmt.Sprintf("(%d dropped)", n))
		}
		head := "  " + label + " " + name + "  "
		for _, value := range values {
			lines = append(lines, head+value)
			head = strings.Repeat(" ", len(head))
		}
	}
	return lines
}

func (textPrinter) Close() error { return nil }
