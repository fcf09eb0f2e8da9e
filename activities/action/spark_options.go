package action

import (
	"fmt"
	"regexp"
	"strings"

	"howdah/hpdl/props"
)

var (
	sparkOption = regexp.MustCompile(`--[a-zA-Z0-9.]+[-a-zA-Z0-9.]*=?`)
	// quotedValue is a value, or KEY=value, with one pair of double quotes that is around all of it.
	quotedValue = regexp.MustCompile(`^(?:[a-zA-Z0-9.]+=)?"[^"\r\n]+"$`)
)

// splitSparkOpts cuts <spark-opts> as Oozie does: at each --option, wherever it stands, so that all up to the next is one value.
func splitSparkOpts(text string) []string {
	var words []string
	addValue := func(value string) {
		if value = strings.TrimSpace(value); quotedValue.MatchString(value) {
			words = append(words, strings.ReplaceAll(value, `"`, ""))
		} else if value != "" {
			words = append(words, value)
		}
	}
	from := 0
	for _, at := range sparkOption.FindAllStringIndex(text, -1) {
		// Oozie drops what comes before the first.
		if from > 0 {
			addValue(text[from:at[0]])
		}
		words, from = append(words, strings.TrimSuffix(text[at[0]:at[1]], "=")), at[1]
	}
	addValue(text[from:])
	return words
}

// sparkOptions is <spark-opts>, with the parts that the action adds to taken out.
type sparkOptions struct {
	master, mode, propertiesFile string
	conf                         *props.Set
	files, archives              []string
	others                       []string
}

func parseSparkOpts(text string) (sparkOptions, error) {
	options := sparkOptions{conf: new(props.Set)}
	take := map[string]func(string){
		"--master":              func(value string) { options.master = value },
		"--deploy-mode":         func(value string) { options.mode = value },
		"--properties-file":     func(value string) { options.propertiesFile = value },
		"--files":               func(value string) { options.files = append(options.files, props.SplitList(value)...) },
		"--archives":            func(value string) { options.archives = append(options.archives, props.SplitList(value)...) },
		"--driver-class-path":   func(value string) { appendTo(options.conf, sparkDriverPath, ":", value) },
		"--driver-java-options": func(value string) { options.conf.Put(sparkDriverOptions, value) },
		"--conf": func(pair string) {
			switch name, value, isPair := strings.Cut(pair, "="); {
			case !isPair:
				// Spark has the words for what is wrong.
				options.others = append(options.others, "--conf", pair)
			case name == sparkDriverPath || name == sparkExecutorPath:
				appendTo(options.conf, name, ":", value)
			default:
				options.conf.Put(name, value)
			}
		},
	}
	for words := splitSparkOpts(text); len(words) > 0; words = words[1:] {
		switch set := take[words[0]]; {
		case set == nil:
			options.others = append(options.others, words[0])
		case len(words) == 1 || strings.HasPrefix(words[1], "--"):
			return options, fmt.Errorf("%s has no value", words[0])
		default:
			words = words[1:]
			set(words[0])
		}
	}
	return options, nil
}

func appendTo(conf *props.Set, name, separator, value string) {
	if conf.Has(name) {
		value = conf.Get(name) + separator + value
	}
	conf.Put(name, value)
}
