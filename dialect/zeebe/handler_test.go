package zeebe_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/zeebe"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func TestCompletionStoresStatusCodeAndBody(t *testing.T) {
	for name, c := range map[string]struct {
		accept string
		reply  tasktest.Reply
		want   string
	}{
		"JSON": {
			"", tasktest.JSON(201, `{"id":9007199254740993,"n":2.50}`),
			`{"body":{"id":9007199254740993,"n":2.50},"statusCode":201}`,
		},
		"null":            {"", tasktest.JSON(200, `null`), `{"statusCode":200}`},
		"no body":         {"", tasktest.Status(204), `{"statusCode":204}`},
		"JSON as text":    {"", tasktest.Text(200, `[1]`), `{"body":[1],"statusCode":200}`},
		"not JSON":        {"", tasktest.Text(200, `OK`), `{"body":"OK","statusCode":200}`},
		"text, as asked":  {"text/plain", tasktest.Text(200, `12`), `{"body":"12","statusCode":200}`},
		"JSON, not asked": {"text/plain", tasktest.JSON(200, `12`), `{"body":12,"statusCode":200}`},
		"no text":         {"text/plain", tasktest.Text(200, ""), `{"statusCode":200}`},
	} {
		t.Run(name, func(t *testing.T) {
			w, headers := newWorker(t, nil, c.reply), texts{"url": shop, "accept": c.accept}
			command := w.run(headers, "")
			require.Equal(t, zeebe.Complete, command.Action, command.ErrorMessage)
			stored, err := json.Marshal(command.Variables)
			require.NoError(t, err)
			assert.Equal(t, c.want, string(stored))

			spec, err := loadOne(t, headers).Bind(nil)
			require.NoError(t, err)
			res, err := w.exec.Run(t.Context(), spec, task.Input{})
			require.NoError(t, err)
			stored, err = json.Marshal(res.Variables)
			require.NoError(t, err)
			assert.Equal(t, c.want, string(stored), "from a file")
		})
	}
}

func TestFailureIsCheckedFirstAndAnUnlistedStatusWaits(t *testing.T) {
	for _, c := range []struct {
		completion, failure string
		status              int
		want                zeebe.Action
	}{
		{"", "", 202, zeebe.Complete},
		{"", "", 302, zeebe.Fail},
		{"", "", 404, zeebe.Fail},
		{"200,201", "", 202, zeebe.Wait},
		{"200,404", "", 404, zeebe.Fail},
		{"404", "", 200, zeebe.Wait},
		{"[200; 404]", "400, 5XX", 404, zeebe.Complete},
		{"", "201", 201, zeebe.Fail},
		{"", "5xx", 404, zeebe.Wait},
	} {
		w := newWorker(t, nil, tasktest.Status(c.status).Header("Location", "/next"))
		command := w.run(texts{"url": shop, "statusCodeCompletion": c.completion, "statusCodeFailure": c.failure}, "")
		assert.Equal(t, c.want, command.Action, c)
		assert.Len(t, w.api.Requests(), 1)
	}
}

func TestAStringAtTheCodePathIsThrown(t *testing.T) {
	const body = `{"errors": [{"code": "A", "text": "No good"}], "by-id": {"0": "B"}, "n": 7}`
	for _, c := range []struct {
		status                int
		body, code, message   string
		wantCode, wantMessage string
	}{
		{400, body, "errors.0.code", "errors.0.text", "A", "No good"},
		{503, body, "by-id.0", "gone.1.x", "B", "answered 503"},
		{400, body, "n", "errors.0.text", "", "No good"},
		{400, body, "errors.1.code", "n", "", "answered 400"},
		{400, "<html>", "errors.0.code", "errors", "", "answered 400"},
	} {
		command := newWorker(t, nil, tasktest.Text(c.status, c.body)).
			run(texts{"url": shop, "errorCodePath": c.code, "errorMessagePath": c.message}, "")
		assert.Equal(t, c.wantCode, command.ErrorCode, c)
		assert.Equal(t, c.wantCode != "", command.Action == zeebe.ThrowError, c)
		assert.Contains(t, command.ErrorMessage, c.wantMessage, c)
	}
}

func TestTheBrokerRetriesOnlyWhatIsSafe(t *testing.T) {
	for name, c := range map[string]struct {
		headers texts
		reply   tasktest.Reply
		want    int
	}{
		"a GET that fails":           {texts{}, tasktest.Status(500), 2},
		"a PUT with no answer":       {texts{"method": "put"}, tasktest.Drop(), 2},
		"a POST that is not right":   {texts{"method": "post", "body": "{{gone}}"}, tasktest.Status(200), 2},
		"a POST that is turned away": {texts{"method": "post"}, tasktest.Status(429), 2},
		"a POST with a key": {
			texts{"method": "post", "header-Idempotency-Key": "{{jobKey}}"}, tasktest.Drop(), 2,
		},
		"a POST with no answer": {texts{"method": "post"}, tasktest.Drop(), 0},
		"a POST that times out": {texts{"method": "post"}, tasktest.Stall(), 0},
		"a POST that fails":     {texts{"method": "post"}, tasktest.Status(500), 0},
		"a POST cut short":      {texts{"method": "post"}, tasktest.JSON(200, "[1, 2]").DropMidBody(), 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorker(t, nil, c.reply)
				c.headers["url"] = shop
				command := w.run(c.headers, "")
				assert.Equal(t, zeebe.Fail, command.Action)
				assert.Equal(t, c.want, command.Retries)
				if c.want == 0 {
					assert.Len(t, w.api.Requests(), 1)
					assert.Contains(t, command.ErrorMessage, "not safe to repeat")
				}
			})
		})
	}
}

func TestAPostThatNeverLeftKeepsItsRetries(t *testing.T) {
	api := tasktest.Listen(t)
	api.Down()
	exec, err := task.NewExecutor(task.Options{})
	require.NoError(t, err)
	defer exec.Close()
	command := zeebe.NewHandler(exec, nil).Handle(t.Context(), newJob(t, texts{"url": api.URL, "method": "post"}, ""))
	assert.Equal(t, 2, command.Retries, command.ErrorMessage)
}

func TestARequestHasAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorker(t, nil, tasktest.Status(200).After(59*time.Second), tasktest.Status(200).After(61*time.Second))
		assert.Equal(t, zeebe.Complete, w.run(texts{"url": shop}, "").Action)
		assert.Equal(t, zeebe.Fail, w.run(texts{"url": shop}, "").Action)
	})
}

func TestRetryAfterIsTheBackoff(t *testing.T) {
	w := newWorker(t, nil, tasktest.Status(429).Header("Retry-After", "90"))
	assert.Equal(t, 90*time.Second, w.run(texts{"url": shop}, "").RetryBackoff)
}

func TestAWaitingJobIsNotSentAgain(t *testing.T) {
	w := newWorker(t, nil, tasktest.Status(202))
	job := newJob(t, texts{"url": shop, "statusCodeCompletion": "200"}, "")
	first := w.Handle(t.Context(), job)
	require.Equal(t, zeebe.Wait, first.Action)
	assert.Equal(t, first, w.Handle(t.Context(), job), "the broker has not taken the mark yet")

	other := zeebe.NewHandler(w.exec, nil)
	job.Variables = first.Variables
	assert.Equal(t, zeebe.Command{Action: zeebe.Wait}, other.Handle(t.Context(), job))
	assert.Len(t, w.api.Requests(), 1)

	job.Key++
	other.Handle(t.Context(), job)
	assert.Len(t, w.api.Requests(), 2, "the mark of another job means nothing")
}

func TestAPostIsNotRepeatedAfterItsWorkerDies(t *testing.T) {
	w := newWorker(t, nil)
	job := newJob(t, texts{"url": shop, "method": "post"}, "")
	job.SetLocal = func(_ context.Context, variables map[string]any) error {
		maps.Copy(job.Variables, variables)
		return nil
	}
	require.Equal(t, zeebe.Complete, w.Handle(t.Context(), job).Action) // which the broker never hears

	other := zeebe.NewHandler(w.exec, nil)
	command := other.Handle(t.Context(), job)
	assert.Equal(t, zeebe.Fail, command.Action)
	assert.Zero(t, command.Retries)
	assert.Len(t, w.api.Requests(), 1)

	maps.Copy(job.Variables, command.Variables)
	assert.Equal(t, zeebe.Complete, other.Handle(t.Context(), job).Action, "once the incident is resolved")
}

func TestAPostThatCannotBeMarkedIsNotSent(t *testing.T) {
	w := newWorker(t, nil)
	job := newJob(t, texts{"url": shop}, `{"method": "post"}`)
	job.SetLocal = func(context.Context, map[string]any) error { return errors.New("no broker") }
	command := w.Handle(t.Context(), job)
	assert.Equal(t, 2, command.Retries)
	assert.Contains(t, command.ErrorMessage, "no broker")
	assert.Empty(t, w.api.Requests())

	job.Variables = nil
	assert.Equal(t, zeebe.Complete, w.Handle(t.Context(), job).Action, "a GET needs no mark")
}
