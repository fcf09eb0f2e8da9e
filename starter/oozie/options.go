package oozie

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"howdah/hpdl"
	"howdah/internal/javazones"
)

// An option is a word such as -info.
type option struct {
	name string
	// alias is another spelling.
	alias string
	// value names what follows the option, in help. It is empty for a switch.
	value string
	help  string
	// choices are offered by shell completion.
	choices []string
	// run is set for an operation, of which a command has one.
	run func(*call) error
}

// Values that are read in a way of their own.
const (
	aPair     = "name=value"
	manyWords = "WORD..."
	aNumber   = "N"
)

// passThrough comes before words that are for Pig, Hive or Sqoop.
const passThrough = "-X"

var (
	watchOption   = option{name: "watch", help: "keep printing until the job ends, and exit with 1 unless it succeeded"}
	doAsOption    = option{name: "doas", value: "USER", help: "act as another user"}
	configOptions = []option{
		{name: "config", value: "FILE", help: "the job's properties, in a .properties or .xml file"},
		{name: "define", alias: "D", value: aPair, help: "set a job property; may be repeated"},
	}
	serverOptions = []option{
		{name: "oozie", value: "URL", help: "the server (default OOZIE_URL, or else that of the state folder)"},
		{name: "auth", value: "KIND", help: "simple, basic or kerberos (default OOZIE_AUTH)", choices: []string{"simple", "basic", "kerberos"}},
		{name: "username", value: "NAME", help: "the name for Basic authentication"},
		{name: "password", value: "TEXT", help: "the password for Basic authentication, or the server's token (default HOWDAH_TOKEN)"},
		{name: "json", help: "print the server's reply as JSON"},
	}
	displayOptions = []option{
		{name: "timezone", value: "ZONE", help: "the zone of printed times (default OOZIE_TIMEZONE, or else GMT)"},
		{name: "localtime", help: "print times in this machine's zone"},
		{name: "verbose", help: "print more fields"},
	}
)

// arguments are a command's words, once read.
type arguments struct {
	// values are by the option's name. A switch has one empty value.
	values map[string][]string
	// operands belong to no option.
	operands []string
	// passed are the words after -X.
	passed []string
	// operation is the zero option if none was named.
	operation option
}

func (a arguments) has(name string) bool { return len(a.values[name]) > 0 }

// get returns the first of an option's values, as Oozie does.
func (a arguments) get(name string) string { return a.getOr(name, "") }

func (a arguments) getOr(name, otherwise string) string {
	if !a.has(name) {
		return otherwise
	}
	return a.values[name][0]
}

func isHelp(word string) bool { return word == "-h" || word == "-help" || word == "--help" }

// find returns the option that a word spells, and the value that is joined to it as in --len=5 or -Dname=value.
func (v verb) find(word string) (o option, joined []string, found bool) {
	text, dashed := strings.CutPrefix(word, "-")
	name, value, hasValue := strings.Cut(strings.TrimPrefix(text, "-"), "=")
	if !dashed || name == "" {
		return o, nil, false
	}
	for _, o := range v.options {
		if name == o.name || name == o.alias {
			if hasValue {
				joined = []string{value}
			}
			return o, joined, true
		}
	}
	for _, o := range v.options {
		if o.value == aPair && text[:1] == o.alias {
			return o, []string{text[1:]}, true
		}
	}
	return o, nil, false
}

// parse reads words as Oozie does, with commons-cli's GnuParser. It sets those of the program's flags that it meets.
func (v verb) parse(words []string, program *pflag.FlagSet) (arguments, error) {
	v.options = slices.Clone(v.options)
	program.VisitAll(func(f *pflag.Flag) {
		if f.Name != "help" {
			v.options = append(v.options, option{name: f.Name, value: "VALUE"})
		}
	})
	a := arguments{values: map[string][]string{}}
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		o, values, found := v.find(word)
		switch {
		case isHelp(word):
			a.values["help"] = []string{""}
			return a, nil
		case word == passThrough && strings.Contains(v.operands, passThrough):
			a.passed, words = words, nil
		case word == "--":
			a.operands, words = append(a.operands, words...), nil
		case !found && len(word) > 1 && word[0] == '-':
			return a, usageError("Unrecognized option: " + word + hpdl.DidYouMean(word, v.spellings("-")))
		case !found:
			a.operands = append(a.operands, word)
		default:
			values, words = v.take(o, values, words)
			if err := a.add(o, values); err != nil {
				return a, err
			}
			if program.Lookup(o.name) != nil {
				if err := program.Set(o.name, values[0]); err != nil {
					return a, err
				}
			}
		}
	}
	return a, nil
}

// take moves an option's values from the words that follow it.
func (v verb) take(o option, values, words []string) (taken, rest []string) {
	for len(words) > 0 && o.wants(values) {
		_, _, isOption := v.find(words[0])
		if o.value == manyWords {
			// These are Sqoop's own as well.
			isOption = words[0] == passThrough || isOption && words[0] != "--username" && words[0] != "--password"
		}
		if isOption {
			break
		}
		values, words = append(values, words[0]), words[1:]
	}
	return values, words
}

func (o option) wants(values []string) bool {
	// A pair may be two words, as in -D name value.
	halfPair := o.value == aPair && len(values) == 1 && !strings.Contains(values[0], "=")
	return o.value == manyWords || halfPair || o.value != "" && len(values) == 0
}

func (a *arguments) add(o option, values []string) error {
	switch {
	case o.value == "" && len(values) > 0:
		return usageError(fmt.Sprintf("-%s takes no value", o.name))
	case o.value == "":
		values = []string{""}
	case len(values) == 0:
		return usageError("Missing argument for option: " + o.name)
	case o.value == aPair:
		values = []string{strings.Join(values, "=")}
	}
	for _, value := range values {
		if len(value) > 1 && strings.Count(value, `"`) == 2 && value[0] == '"' && value[len(value)-1] == '"' {
			value = value[1 : len(value)-1]
		}
		if _, err := strconv.ParseInt(value, 10, 32); err != nil && o.value == aNumber {
			return usageError(fmt.Sprintf("-%s must be a whole number, not %q", o.name, value))
		}
		a.values[o.name] = append(a.values[o.name], value)
	}
	if o.run != nil {
		if earlier := a.operation.name; earlier != "" && earlier != o.name {
			return usageError(fmt.Sprintf("The option '%s' was specified but an option from this group has already been selected: '%s'", o.name, earlier))
		}
		a.operation = o
	}
	return nil
}

// number returns an option whose value is aNumber.
func (a arguments) number(name string, otherwise int) int {
	if n, err := strconv.Atoi(a.get(name)); err == nil {
		return n
	}
	return otherwise
}

// oneOf runs the operation that was named.
func oneOf(operations []option) func(*call) error {
	return func(c *call) error {
		if c.operation.run == nil {
			return missingOperation(operations)
		}
		return c.operation.run(c)
	}
}

func missingOperation(operations []option) error {
	var names []string
	for _, o := range operations {
		names = append(names, "-"+o.name)
	}
	return usageError("Missing required option: one of " + strings.Join(names, ", "))
}

func (v verb) spellings(dashes string) (words []string) {
	for _, o := range v.options {
		words = append(words, dashes+o.name)
	}
	return words
}

func (v verb) declare(flags *pflag.FlagSet) {
	flags.SortFlags = false
	for _, o := range v.options {
		shorthand := ""
		if len(o.alias) == 1 {
			shorthand = o.alias
		}
		if o.value == "" {
			flags.Bool(o.name, false, o.help)
		} else {
			flags.VarP(placeholder(o.value), o.name, shorthand, o.help)
		}
	}
}

// placeholder is a flag's value that only gives help a name to show.
type placeholder string

func (p placeholder) Type() string   { return string(p) }
func (placeholder) String() string   { return "" }
func (placeholder) Set(string) error { return nil }

// complete adds single-dash options, and values, to the double-dash options that cobra offers.
func (v verb) complete(_ *cobra.Command, words []string, begun string) (offers []string, _ cobra.ShellCompDirective) {
	var previous option
	if len(words) > 0 {
		previous, _, _ = v.find(words[len(words)-1])
	}
	candidates := previous.choices
	switch {
	case strings.HasPrefix(begun, "-"):
		candidates = v.spellings("-")
	case previous.value == "ZONE":
		for z := range javazones.All() {
			candidates = append(candidates, z.ID)
		}
	case previous.value == "DIR":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case previous.value == "FILE" || v.operands == "FILE":
		return nil, cobra.ShellCompDirectiveDefault
	}
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate, begun) {
			offers = append(offers, candidate)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}
