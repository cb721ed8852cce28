package task_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func TestALaterResponseNeverOverwritesAnEarlierResult(t *testing.T) {
	extract := task.Output{Extract: map[string]string{"v": "response.body"}}
	for name, c := range map[string]struct {
		output      task.Output
		contentType string
		want        any
	}{
		"a stored body":   {task.Output{Variable: "v"}, "application/json", json.RawMessage(`["first"]`)},
		"extracted JSON":  {extract, "application/json", []any{"first"}},
		"extracted text":  {extract, "text/plain", `["first"]`},
		"extracted bytes": {extract, "image/png", []byte(`["first"]`)},
	} {
		s := newShop(t, tasktest.Text(200, `["first"]`).Header("Content-Type", c.contentType), tasktest.JSON(200, `["LATER"]`))
		first := s.run(task.Spec{ID: "t", Request: task.Request{URL: home}, Result: c.output}, nil)
		for range 10 {
			s.run(task.Spec{ID: "t", Request: task.Request{URL: home}, Result: extract}, nil)
		}
		assert.Equal(t, c.want, first.Variables["v"], name)
	}
}
