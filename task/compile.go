package task

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/internal/document"
	"github.com/httptask/httptask/status"
)

// The defaults of a [Spec].
const (
	defaultTimeout         = 60 * time.Second
	defaultConnectTimeout  = 5 * time.Second
	defaultMaxResponseSize = 10 * MiB
	defaultRetries         = 3
	defaultRetryDelay      = 200 * time.Millisecond
	defaultMaxRetryDelay   = 30 * time.Second
	defaultMaxPages        = 100
)

// The names that expressions have besides variables.
const (
	nameVars      = "vars"
	nameResponse  = "response"
	nameStart     = "start"
	namePage      = "page"
	nameCallback  = "callback"
	nameExecution = "execution"
	nameSecret    = "secret"
)

// Compiled is a task that has been checked and is ready to run. It is safe for concurrent use.
type Compiled struct {
	spec     Spec // shares nothing with the caller's
	defaults map[string]any
	notes    []Problem
	reads    []*expr.Read

	skip    *expr.Expression
	request *requestPlan // nil if the task only waits
	retry   retryPlan

	rules                   status.Table
	success                 *expr.Expression
	errorCode, errorMessage *expr.Expression
	errorStatuses           status.Matcher
	output                  outputPlan
	paths                   *expr.Paths
	readsBody               bool // of a response that would complete the task
	readsExecution          bool

	pages *pagePlan
	job   *jobPlan
}

// Spec gives the task that was compiled. Its maps and slices must not be changed.
func (c *Compiled) Spec() Spec { return c.spec }

// Waits reports whether the task polls or waits for a callback, and so needs a polling.Poller.
func (c *Compiled) Waits() bool { return c.job != nil }

// Notes lists what is legal but suspect, such as a header that will not be sent.
func (c *Compiled) Notes() []Problem { return slices.Clone(c.notes) }

// Variables lists the variables that the task reads by name, in order.
func (c *Compiled) Variables() []string { return variablesOf(c.reads) }

// compiler gathers every problem of a task, and all that it reads.
type compiler struct {
	spec      *Spec
	functions map[string]expr.Function
	problems  []Problem
	notes     []Problem
	reads     []*expr.Read
}

// isName reports whether text is 1 to 128 letters, digits and punctuation.
func isName(text, punctuation string) bool {
	return text != "" && utf8.RuneCountInString(text) <= 128 && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune(punctuation, r)
	})
}

func compile(spec Spec, functions map[string]expr.Function) (*Compiled, error) {
	c := &compiler{spec: &spec, functions: functions}
	if !isName(spec.ID, "_-") {
		c.problemf("id", "%.140q is not an id; write 1 to 128 letters, digits, _ and -", spec.ID)
	}
	notNegative(c, "timeout", spec.Timeout)
	notNegative(c, "connectTimeout", spec.ConnectTimeout)
	notNegative(c, "maxResponseSize", spec.MaxResponseSize)

	t := &Compiled{defaults: c.defaults()}
	t.skip = c.condition("skip", spec.Skip, c.options())
	t.request = c.mainRequest()
	t.retry = c.retry()

	afterRequest := len(c.reads)
	t.rules = c.rules()
	t.success = c.condition("success", spec.Success, c.overResponse())
	beforeError := len(c.reads)
	t.errorCode = c.expression("error.code", spec.Error.Code, lenient(c.overResponse()))
	t.errorMessage = c.expression("error.message", spec.Error.Message, lenient(c.overResponse()))
	afterError := len(c.reads)
	t.errorStatuses = c.statuses("error.statuses", spec.Error.Statuses)
	t.output = c.output()
	t.pages = c.pages(t.request)
	t.job = c.job(t.request, afterRequest)
	if c.problems != nil {
		return nil, Invalid(c.problems...)
	}

	t.notes, t.reads, t.paths = c.notes, c.reads, expr.BodyPaths(c.reads)
	if t.success != nil {
		afterError = beforeError // only a false condition has error.* read a response that would complete the task
	}
	t.readsBody = slices.ContainsFunc(slices.Concat(c.reads[:beforeError], c.reads[afterError:]), (*expr.Read).InBody)
	t.readsExecution = slices.Contains(t.Variables(), nameExecution)
	node, err := document.Encode(spec)
	if err != nil {
		return nil, Invalid(Problem{Message: err.Error()})
	}
	document.Decode(node, &t.spec)
	return t, nil
}

// check records err as a problem of field, or as several if it joins several. It reports whether err is nil.
func (c *compiler) check(field string, err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			c.check(field, err)
		}
	} else if set, ok := errors.AsType[*status.SetError](err); ok {
		c.problemf(field+"."+string(set.Verdict), "%v", set.Err)
	} else if err != nil {
		c.problemf(field, "%v", err)
	}
	return err == nil
}

func (c *compiler) problemf(field, format string, args ...any) {
	c.problems = append(c.problems, Problem{Field: field, Message: fmt.Sprintf(format, args...)})
}

func (c *compiler) notef(field, format string, args ...any) {
	c.notes = append(c.notes, Problem{Field: field, Message: fmt.Sprintf(format, args...)})
}

func notNegative[N ~int | ~int64](c *compiler, field string, n N) {
	if n < 0 {
		c.problemf(field, "%v is negative", n)
	}
}

func (c *compiler) defaults() map[string]any {
	defaults, err := expr.Plain(c.spec.Defaults)
	c.check("defaults", err)
	values, _ := defaults.(map[string]any)
	return values
}

func (c *compiler) rules() status.Table {
	table, err := c.spec.Status.Compile()
	c.check("status", err)
	return table
}

func (c *compiler) statuses(field string, set status.Set) status.Matcher {
	m, err := set.Parse()
	c.check(field, err)
	return m
}

// options gives the names that mean something everywhere in this task, and those that are given.
func (c *compiler) options(names ...string) expr.Options {
	if c.spec.Connection != "" {
		names = append(names, nameSecret)
	}
	if c.spec.Callback != nil {
		names = append(names, nameExecution)
	}
	return expr.Options{Names: names, Functions: c.functions}
}

func (c *compiler) overResponse() expr.Options {
	switch {
	case c.spec.Poll != nil || c.spec.Callback != nil && c.spec.Request.URL != "":
		return c.options(nameResponse, nameStart)
	case c.spec.Paginate != nil:
		return c.options(nameResponse, namePage)
	}
	return c.options(nameResponse)
}

func lenient(options expr.Options) expr.Options {
	options.Lenient = true
	return options
}

// compiledAt compiles one field with f, and records its problems or what it reads.
func compiledAt[S any, T interface{ Reads() []*expr.Read }](
	c *compiler, field string, f func(S, expr.Options) (T, error), source S, options expr.Options,
) (compiled T) {
	if t, err := f(source, options); c.check(field, err) {
		c.reads, compiled = append(c.reads, t.Reads()...), t
	}
	return compiled
}

// expression gives nil for an empty source, and so do condition and template.
func (c *compiler) expression(field, source string, options expr.Options) *expr.Expression {
	if strings.TrimSpace(source) == "" {
		return nil
	}
	return compiledAt(c, field, expr.Compile, source, options)
}

func (c *compiler) condition(field, source string, options expr.Options) *expr.Expression {
	if strings.TrimSpace(source) == "" {
		return nil
	}
	return compiledAt(c, field, expr.CompileCondition, source, options)
}

func (c *compiler) template(field, source string, options expr.Options) *expr.Template {
	if source == "" {
		return nil
	}
	return compiledAt(c, field, expr.CompileText, source, options)
}

func (c *compiler) required(field, source string, options expr.Options) *expr.Expression {
	if strings.TrimSpace(source) == "" {
		c.problemf(field, "an expression is required")
	}
	return c.expression(field, source, options)
}

// outputPlan is a compiled [Output].
type outputPlan struct {
	prefix          string
	variable        string // "" if the body is not stored
	format          Format
	extract, always []extraction
}

type extraction struct {
	name, field string
	value       *expr.Expression
}

func (c *compiler) output() outputPlan {
	o := c.spec.Result
	plan := outputPlan{
		prefix:   cmp.Or(o.Prefix, c.spec.ID),
		variable: o.Variable,
		format:   Format(strings.ToLower(string(cmp.Or(o.Format, Auto)))),
		extract:  c.extractions("result.extract", o.Extract),
		always:   c.extractions("result.always", o.Always),
	}
	if !slices.Contains([]Format{Auto, JSON, Text, Plain, Binary, Sniff}, plan.format) {
		c.problemf("result.format", "%q is not a format; write auto, json, text, plain, binary or sniff", o.Format)
	}
	if plan.variable == "" && (len(o.Extract)+len(o.Always) == 0 || c.spec.Paginate != nil) {
		plan.variable = plan.prefix + "ResponseBody"
	}
	stored := map[string]bool{plan.variable: true}
	for _, e := range slices.Concat(plan.extract, plan.always) {
		if stored[e.name] || e.name == "" {
			c.problemf(e.field, "the variable %q has no name, or is stored twice", e.name)
		}
		stored[e.name] = true
	}
	return plan
}

func (c *compiler) extractions(field string, sources map[string]string) (list []extraction) {
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		field := field + "." + name
		list = append(list, extraction{name, field, c.required(field, sources[name], c.overResponse())})
	}
	return list
}
