package task

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/status"
)

const fieldStatus = "status"

// observe decodes a response, and makes it the one that expressions see.
func (r *run) observe(p *reply) {
	p.decode(r.task.output.format, r.task.paths)
	r.scope.Response, r.result.Status = &p.Response, p.Status
}

// conclude ends the task on a response.
func (r *run) conclude(p *reply) {
	r.observe(p)
	r.finish(p, r.judge(p, r.task.rules.Judge(p.Status)))
}

// judge gives the error of an observed response that is handled or fails. The status comes before the body, so that
// a body that cannot be read never hides it.
func (r *run) judge(p *reply, verdict status.Verdict) *Error {
	switch {
	case verdict == status.Wait:
		return nil
	case verdict != status.Complete:
		return r.statusError(p, verdict == status.Handle)
	case p.err != nil:
		return p.err
	}
	return r.checkSuccess()
}

func (r *run) checkSuccess() *Error {
	if r.task.success == nil {
		return nil
	}
	switch ok, err := r.task.success.Bool(&r.scope); {
	case err != nil:
		return failure(ErrResult, "success", err)
	case !ok:
		return r.asBusinessError(failuref(ErrCondition, "success", "the condition is false: %s", r.task.success))
	}
	return nil
}

func (r *run) statusError(p *reply, handled bool) *Error {
	err := p.statusError()
	if handled {
		err.Handled, err.Retryable = true, false
		return r.asBusinessError(err)
	}
	isOutage := slices.Contains(outageStatuses, p.Status) || p.Status == http.StatusConflict && p.retryable
	if isOutage && !r.task.errorStatuses.Has(p.Status) {
		return err
	}
	return r.asBusinessError(err)
}

func (p *reply) statusError() *Error {
	// The reason phrase is ours: the server's could say anything.
	answer := strings.TrimSpace(fmt.Sprint(p.Status, " ", http.StatusText(p.Status)))
	message := p.request.describe() + " answered " + answer
	if p.refusal != "" {
		message += "; the redirect was not followed, because " + p.refusal
	}
	return &Error{
		Kind: ErrStatus, Field: fieldStatus, Code: "HTTP" + strconv.Itoa(p.Status), Message: message,
		Retryable: p.retryable, RetryAfter: p.retryAfter(),
	}
}

// asBusinessError gives err the code and the message that the task picks from the response, if it finds them.
func (r *run) asBusinessError(err *Error) *Error {
	if code := r.pick(r.task.errorCode); code != "" {
		err.Handled, err.Code, err.Retryable = true, code, false
	}
	if message := r.pick(r.task.errorMessage); message != "" {
		err.Field, err.Message = "error.message", message
	}
	return err
}

// pick gives the string or the number that an expression finds, or "".
func (r *run) pick(e *expr.Expression) string {
	if e == nil {
		return ""
	}
	switch v, _ := e.Eval(&r.scope); v.(type) {
	case string, int, json.Number:
		if texts, err := expr.Texts(v); err == nil {
			return strings.TrimSpace(texts[0])
		}
	}
	return ""
}
