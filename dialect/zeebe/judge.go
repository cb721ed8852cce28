package zeebe

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/httptask/httptask/dialect/internal/spell"
	"github.com/httptask/httptask/status"
	"github.com/httptask/httptask/task"
)

// statuses gives rules in which failure wins however wide its range is, and a status in neither list waits.
func (t *translation) statuses() status.Rules {
	failure, fails := t.statusSet(settingFailure, "3xx, 4xx, 5xx")
	_, completes := t.statusSet(settingCompletion, "1xx, 2xx")
	completion := spell.Statuses(100, 599, func(code int) bool { return completes.Has(code) && !fails.Has(code) })
	// An empty set would mean 2XX, while one that ties with failure completes nothing.
	return status.Rules{Complete: cmp.Or(completion, failure), Fail: failure, Wait: status.Any}
}

// The worker searches a list for the status, so any punctuation separates.
var statusSeparators = regexp.MustCompile(`[^\w -]+ *`)

func (t *translation) statusSet(setting, fallback string) (status.Set, status.Matcher) {
	text := strings.Trim(statusSeparators.ReplaceAllString(t.text(setting), ", "), ", ")
	set := status.Set(cmp.Or(text, fallback))
	matcher, err := set.Parse()
	t.fail(task.ErrInvalid, setting, err)
	return set, matcher
}

func (t *translation) businessError() task.BusinessError {
	e := task.BusinessError{Code: stringAt(t.text(settingCodePath)), Message: stringAt(t.text(settingMessagePath))}
	if e.Code != "" || e.Message != "" {
		e.Statuses = status.Any
	}
	return e
}

// stringAt gives an expression for the string at a path in the body, which is nil for any other value.
func stringAt(path string) string {
	if path == "" {
		return ""
	}
	at := "response.body"
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '/' }) {
		if index, err := strconv.ParseUint(name, 10, 31); err == nil && strconv.FormatUint(index, 10) == name {
			at = fmt.Sprintf("get(%s, %s)", at, name) // an item of a list, or a field of that name
		} else {
			at += spell.Field(name)
		}
	}
	return fmt.Sprintf(`type(%s) == "string" ? %[1]s : nil`, at)
}
