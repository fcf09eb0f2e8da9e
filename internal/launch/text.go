package launch

import (
	"slices"
	"strings"
)

// Text is an argument or an environment value, as pieces that are joined on the node where the
// command runs. Nothing inside a literal is ever expanded, so users' text needs no escaping.
type Text []Piece

// Piece has one field set.
type Piece struct {
	Literal  string    `json:"literal,omitempty"`
	Variable string    `json:"variable,omitempty"`
	Value    NodeValue `json:"value,omitempty"`
}

// NodeValue is something that only the node can tell.
type NodeValue string

const (
	// WorkDir is the absolute path of the working directory.
	WorkDir NodeValue = "work-dir"
	// HadoopClassPath holds Hadoop's configuration and jars, joined by colons. It is empty where
	// Hadoop is not installed.
	HadoopClassPath NodeValue = "hadoop-class-path"
	// TokenFile is the absolute path of the command's Hadoop token file, which may hold no tokens.
	TokenFile NodeValue = "token-file"
)

// Literal returns text that stands for itself.
func Literal(text string) Text { return Text{{Literal: text}} }

// Variable returns the value of one of the node's environment variables, or nothing if it is unset.
// Spec.Env does not change it.
func Variable(name string) Text { return Text{{Variable: name}} }

// FromNode returns a value that the node fills in.
func FromNode(value NodeValue) Text { return Text{{Value: value}} }

// Join returns the texts one after another.
func Join(texts ...Text) Text { return slices.Concat(texts...) }

// InWorkDir returns prefix followed by the absolute path of name in the working directory.
func InWorkDir(prefix, name string) Text {
	return Join(Literal(prefix), FromNode(WorkDir), Literal("/"+name))
}

// Expand returns the text as the program sees it.
func (t Text) Expand(values map[NodeValue]string, variable func(name string) string) string {
	var text strings.Builder
	for _, piece := range t {
		switch {
		case piece.Variable != "":
			text.WriteString(variable(piece.Variable))
		case piece.Value != "":
			text.WriteString(values[piece.Value])
		default:
			text.WriteString(piece.Literal)
		}
	}
	return text.String()
}

// Uses reports whether any argument or environment value holds the value.
func (s Spec) Uses(value NodeValue) bool {
	holds := func(text Text) bool { return slices.Contains(text, Piece{Value: value}) }
	for _, text := range s.Env {
		if holds(text) {
			return true
		}
	}
	return slices.ContainsFunc(s.Args, holds)
}
