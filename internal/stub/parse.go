package stub

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"howdah/hpdl"
	"howdah/internal/job"
)

// Howdah's codes for a stub file that cannot be used, and for an expectation that is not met.
const (
	codeBadFile hpdl.Code = "HW007"
	codeUnmet   hpdl.Code = "HW008"
)

// MaxSize is the most bytes that a stub file may have.
const MaxSize = 4 << 20

var actionTypes = strings.Fields("distcp email fs git hive hive2 java map-reduce pig shell spark sqoop ssh sub-workflow")

// Parse reads a stub file, which is YAML or JSON. The error holds every problem, as hpdl.Diagnostics.
// With customTypes, a type need not be one of Oozie's.
func Parse(file string, src []byte, customTypes bool) (*File, error) {
	p := &parser{file: file}
	if len(src) > MaxSize {
		return nil, hpdl.Errorf(codeBadFile, hpdl.Pos{File: file}, "a stub file may have %d bytes", MaxSize)
	}
	root, err := p.document(src)
	if err != nil {
		return nil, err
	}
	f := &File{types: map[string]*stub{}, actions: map[string]*stub{}}
	p.fields(root, map[string]func(*yaml.Node){
		"all": func(n *yaml.Node) { f.all = p.stub(n, n) },
		"types": func(n *yaml.Node) {
			p.entries(n, func(key, value *yaml.Node) {
				if !customTypes && !slices.Contains(actionTypes, key.Value) {
					p.fail(key, "%q is not a type of action%s", key.Value, hpdl.DidYouMean(key.Value, actionTypes))
				}
				f.types[key.Value] = p.stub(key, value)
			})
		},
		"actions": func(n *yaml.Node) {
			p.entries(n, func(key, value *yaml.Node) { f.actions[key.Value] = p.stub(key, value) })
		},
		"expect": func(n *yaml.Node) { p.expect(f, n) },
	})
	if err := p.found.Err(); err != nil {
		return nil, err
	}
	return f, nil
}

type parser struct {
	file  string
	found hpdl.Diagnostics
	// stubs lets an anchor be read once, however often it is used.
	stubs map[*yaml.Node]stub
}

// document refuses a second YAML document, whose stubs and expectations would otherwise go unread.
func (p *parser) document(src []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(src)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, hpdl.Errorf(codeBadFile, hpdl.Pos{File: p.file}, "the file is empty; to stub every action, write \"all: ok\"")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, hpdl.Errorf(codeBadFile, hpdl.Pos{File: p.file}, "%s", strings.TrimPrefix(err.Error(), "yaml: "))
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, hpdl.Errorf(codeBadFile, p.pos(&document), "a second document begins here; remove the ---, or give each test a file of its own")
		default:
			root = document.Content[0]
		}
	}
}

func (p *parser) pos(n *yaml.Node) hpdl.Pos {
	return hpdl.Pos{File: p.file, Line: n.Line, Column: n.Column}
}

func (p *parser) fail(n *yaml.Node, format string, args ...any) {
	p.found = append(p.found, hpdl.Errorf(codeBadFile, p.pos(n), format, args...))
}

func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (p *parser) entries(n *yaml.Node, each func(key, value *yaml.Node)) {
	if n = target(n); n.Kind != yaml.MappingNode {
		if n.Tag != "!!null" {
			p.fail(n, "write \"name: value\" lines here")
		}
		return
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		if name := p.text(pair[0]).Value; seen[name] {
			p.fail(pair[0], "%q is given twice; keep one", name)
		} else {
			seen[name] = true
			each(target(pair[0]), target(pair[1]))
		}
	}
}

func (p *parser) fields(n *yaml.Node, known map[string]func(*yaml.Node)) {
	p.entries(n, func(key, value *yaml.Node) {
		if read := known[key.Value]; read != nil {
			read(value)
			return
		}
		names := slices.Sorted(maps.Keys(known))
		p.fail(key, "%q means nothing here, where the keys are %s%s", key.Value, strings.Join(names, ", "), hpdl.DidYouMean(key.Value, names))
	})
}

// text is a value as it was typed, so that 007 and 1.10 stay what an action would have printed.
func (p *parser) text(n *yaml.Node) hpdl.Text {
	if n = target(n); n.Kind != yaml.ScalarNode {
		p.fail(n, "write one value here, in quotes if it begins with [ or {")
	}
	return hpdl.Text{Value: n.Value, Pos: p.pos(n)}
}

func (p *parser) stub(key, n *yaml.Node) *stub {
	s, known := p.stubs[n]
	if !known {
		if p.stubs == nil {
			p.stubs = map[*yaml.Node]stub{}
		}
		s = p.readStub(n)
		p.stubs[n] = s
	}
	s.pos = p.pos(key)
	return &s
}

func (p *parser) readStub(n *yaml.Node) stub {
	var s stub
	outcome := func(n *yaml.Node) {
		if s.kind = kind(strings.ToLower(p.text(n).Value)); !slices.Contains([]kind{succeeds, errs, fails, runs}, s.kind) {
			p.fail(n, "the outcome is %q; it must be ok, error, failed or run", n.Value)
		}
	}
	if n.Kind != yaml.MappingNode {
		outcome(n)
		return s
	}
	p.fields(n, map[string]func(*yaml.Node){
		"outcome": outcome,
		"code":    func(n *yaml.Node) { s.code = p.text(n).Value },
		"message": func(n *yaml.Node) { s.message = p.text(n).Value },
		"data": func(n *yaml.Node) {
			s.data = map[string]string{}
			p.entries(n, func(key, value *yaml.Node) { s.data[key.Value] = p.text(value).Value })
		},
		"counters": func(n *yaml.Node) {
			var counters map[string]any
			decodeErr := n.Decode(&counters)
			text, err := json.Marshal(counters)
			if s.counters = string(text); decodeErr != nil || err != nil || counters == nil {
				p.fail(n, "write counters as \"group: {counter: number}\", with names that are numbers in quotes")
			}
		},
	})
	failure, results := s.code != "" || s.message != "", s.data != nil || s.counters != ""
	if s.kind == "" {
		if s.kind = succeeds; failure {
			s.kind = errs
		}
	}
	if results && s.kind != succeeds || failure && s.kind != errs && s.kind != fails {
		p.fail(n, "data and counters go only with the outcome ok, and code and message only with error or failed")
	}
	return s
}

func (p *parser) expect(f *File, n *yaml.Node) {
	p.fields(n, map[string]func(*yaml.Node){
		"status": func(n *yaml.Node) {
			f.status = p.text(n)
			if f.status.Value = strings.ToUpper(f.status.Value); !job.Status(f.status.Value).Ended() {
				p.fail(n, "the status is %q; it must be SUCCEEDED, KILLED or FAILED", n.Value)
			}
		},
		"path": func(n *yaml.Node) {
			if n.Kind != yaml.SequenceNode {
				p.fail(n, "write the path as a list of nodes, such as [load, check, end]")
				return
			}
			f.path, f.pathPos = []hpdl.Text{}, p.pos(n)
			for _, node := range n.Content {
				f.path = append(f.path, p.text(node))
			}
		},
	})
}
