package polling_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func TestPollsKeepToTheirSchedule(t *testing.T) {
	after := func(r tasktest.Reply, wait string) tasktest.Reply { return r.Header("Retry-After", wait) }
	for _, c := range []struct {
		name, edit string
		script     replies
		seconds    []float64
	}{
		{"the last is at the deadline", "poll: {interval: 25s}", replies{started, running}, []float64{25, 50, 60}},
		{
			"counted from the first response", "poll: {interval: 40s}", replies{started.After(5 * time.Second), running},
			[]float64{45, 65},
		},
		{"backoff", "poll: {interval: 4s, backoff: 2}", replies{started, running}, []float64{4, 12, 28, 60}},
		{"capped", "poll: {backoff: 1.5, maxInterval: 20s}", replies{started, running}, []float64{10, 25, 45, 60}},
		{"a backoff that overflows", "poll: {backoff: 1e308}", replies{started, running}, []float64{10, 60}},
		{"increment", "poll: {increment: 5s}", replies{started, running}, []float64{10, 25, 45, 60}},
		{"Retry-After at the start", "", replies{after(started, "30"), done}, []float64{30}},
		{"Retry-After of a poll", "", replies{started, after(running, "30"), done}, []float64{10, 40}},
		{"Retry-After of an outage", "", replies{started, after(status(429), "30"), done}, []float64{10, 40}},
		{"Retry-After as a date", "", replies{after(started, "Sat, 01 Jan 2000 00:00:45 GMT"), done}, []float64{45}},
		{"Retry-After never shortens", "", replies{after(started, "1"), done}, []float64{10}},
		{"Retry-After past the deadline", "", replies{after(started, "3600"), done}, []float64{60}},
	} {
		bubble(t, c.name, func(t *testing.T) {
			w := newWorld(t, c.script...)
			w.step(compile(t, "poll: {cancel: null}", c.edit))
			assert.Equal(t, c.seconds, w.seconds())
		})
	}
}

func TestAStepBeforeItsTimeSendsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, job := newWorld(t, started), compile(t)
		first := w.start(job)
		time.Sleep(10*time.Second - time.Nanosecond)

		early, err := w.poller().Resume(t.Context(), job, w.in, first.State)

		require.NoError(t, err)
		assert.Equal(t, task.Waiting, early.Result.Outcome)
		assert.Equal(t, []any{first.State, first.ResumeAt}, []any{early.State, early.ResumeAt})
		assert.Equal(t, []string{post}, w.api.Calls())
	})
}

func TestALateStepMakesOneLastPoll(t *testing.T) {
	for _, c := range []struct {
		last       tasktest.Reply
		want, body string
		calls      []string
	}{
		{done, "completed", `{"state":"DONE"}`, []string{post, get}},
		{running, "failed timeout", `{"state":"RUNNING"}`, []string{post, get, cancel}},
	} {
		bubble(t, c.want, func(t *testing.T) {
			w := newWorld(t, started, c.last)
			step := w.start(compile(t))
			time.Sleep(time.Hour)

			res := w.finish(compile(t, "poll: {timeout: 24h}"), step) // an edit does not move the deadline

			assert.Equal(t, c.want, ending(res))
			assert.Equal(t, vars{"jobResponseBody": json.RawMessage(c.body)}, res.Variables)
			assert.Equal(t, c.calls, w.api.Calls())
		})
	}
}

func TestEachStepReportsItsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, started, tasktest.JSON(200, `{"state":"RUNNING","percent":40}`), status(503), running, done)
		var seen []string
		job := compile(t, "poll: {progress: response.body.percent}")
		_, err := w.poller().RunWith(t.Context(), job, w.in, polling.RunOptions{
			Progress: func(step polling.Step) {
				seen = append(seen, fmt.Sprint(step.Polls, step.Progress, step.Outage != nil, step.Deadline.Sub(w.began)))
			},
		})
		require.NoError(t, err)
		assert.Equal(t, []string{"0 <nil> false 1m0s", "1 40 false 1m0s", "2 <nil> true 1m0s", "3 <nil> false 1m0s"}, seen)
	})
}

func TestADayOfPollsEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		export := w.api.Job("/jobs", tasktest.JobOptions{Takes: 24 * time.Hour})

		res := w.block(compile(t, "poll: {timeout: 25h}"))

		assert.Equal(t, "completed", ending(res))
		assert.Equal(t, []int{1, 8640, 0}, []int{export.Starts(), export.Polls(), export.Cancels()})
		assert.Equal(t, 24*time.Hour, time.Since(w.began))
	})
}

func TestBlockingAndSteppingSendTheSameRequestsAndEndAlike(t *testing.T) {
	answers := replies{
		running, running, running, running.Header("Retry-After", "17"), running.After(3 * time.Second), done, broken,
		status(202), status(404), status(410), status(503), tasktest.Drop(), tasktest.Stall(), done.DropMidBody(),
	}
	edits := []string{
		byDefault, "poll: {while: null}", "poll: {backoff: 1.5, maxInterval: 20s}", "poll: {tolerate: 404}", "timeout: 7s",
		"poll: {maxErrors: 2}", "poll: {maxPolls: 4}", "poll: {cancel: null}", "status: {handle: 410}", "ignoreErrors: true",
		"error: {code: response.body.state}", "result: {saveRequest: true, extract: {id: start.body.id, price: price}}",
		`poll: {cancel: {method: POST, url: /stop, body: {job: "${start.body.id}", price: "${price}"}}}`,
	}
	type sample struct {
		Edits  []string
		Script []int
	}
	samples := rapid.Custom(func(t *rapid.T) sample {
		return sample{
			rapid.SliceOfN(rapid.SampledFrom(edits), 0, 5).Draw(t, "edits"),
			rapid.SliceOfN(rapid.IntRange(0, len(answers)-1), 1, 8).Draw(t, "script"),
		}
	})
	endings := map[string]bool{}
	for seed := range 200 {
		s, transcripts := samples.Example(seed), []string{}
		script := replies{started}
		for _, i := range s.Script {
			script = append(script, answers[i])
		}
		for _, run := range []func(*world, *task.Compiled) task.Result{(*world).block, (*world).step} {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, script...)
				w.in.Vars = vars{"price": json.Number("250.10")}
				res := run(w, compile(t, s.Edits...))
				lines := []string{asJSON(t, res), time.Since(w.began).String()}
				for _, r := range w.api.Requests() {
					lines = append(lines, fmt.Sprint(r.Time.Sub(w.began), r, r.Header, r.Body))
				}
				transcripts, endings[ending(res)] = append(transcripts, strings.Join(lines, "\n")), true
			})
		}
		require.Equal(t, transcripts[0], transcripts[1], "seed %d: %v", seed, s)
	}
	for _, want := range []string{"completed", "failed timeout", "failed status", "failed condition", "handled HTTP410"} {
		assert.Contains(t, endings, want)
	}
}
