package task_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/task"
)

func TestWhatIsSafeToRepeat(t *testing.T) {
	post := task.Request{Method: "POST", URL: home}
	keyed := task.Request{Method: "POST", URL: home, Headers: task.Headers{"idempotency-key": "${k}"}}
	for name, c := range map[string]struct {
		spec task.Spec
		want bool
	}{
		"a GET":               {task.Spec{Request: task.Request{URL: home}}, true},
		"a GET that is not":   {task.Spec{Request: task.Request{URL: home}, Retry: task.Retry{Safe: new(false)}}, false},
		"a POST":              {task.Spec{Request: post}, false},
		"a POST with a key":   {task.Spec{Request: post, IdempotencyKey: task.AutoKey}, true},
		"a key typed by hand": {task.Spec{Request: keyed}, true},
		"only a wait":         {task.Spec{Callback: &task.Callback{Trigger: "go", Timeout: time.Hour}}, true},
	} {
		c.spec.ID = "t"
		compiled, err := task.Compile(c.spec)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, compiled.SafeToRepeat(), name)
	}
}

func TestWhichVariablesAStepNeeds(t *testing.T) {
	spec := task.Spec{
		ID:      "t",
		Request: task.Request{URL: home + "/${id}", Authorization: "token ${login.key}"},
		Poll:    &task.Poll{Interval: time.Second, Timeout: time.Hour},
	}
	compiled, err := task.Compile(spec)
	require.NoError(t, err)
	assert.Equal(t, []string{"login"}, compiled.CredentialVariables())
	assert.False(t, compiled.ReadsAllVariables())

	spec.Skip = "vars[id]"
	compiled, err = task.Compile(spec)
	require.NoError(t, err)
	assert.True(t, compiled.ReadsAllVariables())
}
