package lint

import (
	"regexp"
	"slices"

	"howdah/coordinator"
	"howdah/hpdl"
	"howdah/hpdl/props"
)

// Reference matches ${name} in a property's value, where it is substitution and not an expression.
var Reference = regexp.MustCompile(`\$\{([\w.-]+)\}`)

// inDefault is a parameter's default, in which a name that is not defined stays as written.
var inDefault = place{code: codeUnfilled, skippable: true}

func newSurvey(parameters []hpdl.Parameter) *Survey {
	s := &Survey{parameters: parameters}
	for _, p := range parameters {
		for _, at := range Reference.FindAllStringSubmatchIndex(p.Default.Value, -1) {
			if name := p.Default.Value[at[2]:at[3]]; !slices.Contains(coordinator.TimeFields, name) {
				s.note(&use{name: name, text: p.Default, offset: at[2], at: &inDefault, parameter: p.Name.Value})
			}
		}
	}
	return s
}

// Unfilled warns of each ${name} in a properties file that the job's properties leave as written.
func Unfilled(file *props.Set, job Job) hpdl.Diagnostics {
	var r report
	seen := map[string]bool{}
	for name, value := range file.All() {
		if job.Properties.Get(name) != value.Value {
			continue // overridden
		}
		for _, match := range Reference.FindAllStringSubmatch(value.Value, -1) {
			if missing := match[1]; !job.Properties.Has(missing) && !seen[missing] && !slices.Contains(coordinator.TimeFields, missing) && !r.full(hpdl.Warning) {
				seen[missing] = true
				r.warn(codeUnfilled, value.Pos, "${%s} is not set here, so it stays in %s as written unless a default supplies it%s",
					missing, name, hpdl.DidYouMean(missing, job.Properties.Names()))
			}
		}
	}
	return r.found
}
