package expr

import (
	"context"
	"maps"
	"slices"

	"github.com/antchfx/xmlquery"
)

// Scope holds what expressions read. It never changes the values that it is given. It remembers what it has parsed, so
// it belongs to one goroutine at a time.
type Scope struct {
	// Context stops loops when it ends. Default: they run to their end.
	Context context.Context
	// Vars are the process variables.
	Vars map[string]any
	// Defaults stand in for variables that are absent from Vars.
	Defaults map[string]any
	// Response and Start are the values of the names response and start.
	Response, Start *Response
	// Names holds the values of the other [Options.Names].
	Names map[string]any
	// Secrets gives the value of ${secret.name}. Default: secret is a variable like any other.
	Secrets Secrets
	// Kept, when set, is read in place of the variables and of Start.
	Kept *Snapshot

	shaped        map[string]any // variables that had to be marshalled or validated
	looped        map[*Read]any  // values that the running expression reads inside a loop
	operands      []any          // a stack, which starts in firstOperands
	firstOperands [4]any
	xmlText       string
	xml           *xmlquery.Node // xmlText, parsed
}

// Secrets is a source of named secrets.
type Secrets interface {
	Secret(name string) (string, error)
}

// Require fails if a variable is missing that one of reads is certain to need.
func (s *Scope) Require(reads []*Read) error {
	for _, r := range reads {
		if r.certain && r.root == nameVars {
			if _, err := r.value(s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Scope) context() context.Context {
	if s.Context == nil {
		return context.Background()
	}
	return s.Context
}

// variable gives the named variable, shaped.
func (s *Scope) variable(name string) (value any, found bool, err error) {
	if value, found = s.shaped[name]; found {
		return value, true, nil
	}
	if value, found = s.Vars[name]; !found {
		if value, found = s.Defaults[name]; !found {
			return nil, false, nil
		}
	}
	if _, isFile := value.(Opener); isFile {
		return value, true, nil
	}
	value, err = shape(value)
	if _, costly := value.(validJSON); costly {
		if s.shaped == nil {
			s.shaped = map[string]any{}
		}
		s.shaped[name] = value
	}
	return value, true, err
}

func (s *Scope) allVariables() map[string]any {
	all := make(map[string]any, len(s.Vars)+len(s.Defaults))
	maps.Copy(all, s.Defaults)
	maps.Copy(all, s.Vars)
	return all
}

func (s *Scope) variableNames() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(s.Vars)), maps.Keys(s.Defaults))
}
