package callback_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/callback"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
)

// engine is a Poller with a Hub and one task, and the partner's API that the task sends to.
type engine struct {
	fixture
	poller *polling.Poller
	task   *task.Compiled

	// onRequest gives the status for the task's request, and onPoll that for a poll. Default: 202.
	onRequest func(replyTo string) int
	onPoll    func() int
	replyTos  []string
	polls     int
}

var (
	onlyWaits = task.Spec{
		ID:       "approve",
		Callback: &task.Callback{Trigger: "approval", Timeout: time.Hour, Inputs: approvalInputs},
		Result:   task.Output{Variable: "answer"},
	}
	asks = func() task.Spec {
		spec := onlyWaits
		spec.Request = task.Request{
			Method: http.MethodPost, URL: "http://partner.test/jobs",
			Body: map[string]any{"replyTo": "${callback.url}"},
		}
		return spec
	}()
	asksAndPolls = func() task.Spec {
		spec := asks
		spec.Poll = &task.Poll{Interval: time.Minute, Timeout: time.Hour}
		return spec
	}()
)

const polled = `{"from":"poll"}`

func withEngine(t *testing.T, spec task.Spec, test func(*testing.T, *engine)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		e := &engine{
			fixture:   newFixture(t, callback.Options{}),
			onRequest: func(string) int { return http.StatusAccepted },
			onPoll:    func() int { return http.StatusAccepted },
		}
		executor, err := task.NewExecutor(task.Options{Transport: e})
		require.NoError(t, err)
		e.poller = polling.New(executor, polling.Options{Callbacks: e.Hub})
		e.task, err = executor.Compile(spec)
		require.NoError(t, err)
		test(t, e)
	})
}

func (e *engine) RoundTrip(req *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	if req.Method == http.MethodGet {
		e.polls++
		response.WriteHeader(e.onPoll())
		_, _ = response.WriteString(polled)
	} else {
		defer req.Body.Close()
		var body struct{ ReplyTo string }
		assert.NoError(e.t, json.NewDecoder(req.Body).Decode(&body))
		e.replyTos = append(e.replyTos, body.ReplyTo)
		response.Header().Set("Location", "/jobs/1")
		response.WriteHeader(e.onRequest(body.ReplyTo))
	}
	result := response.Result()
	result.Request = req
	return result, nil
}

func at(step string) task.Input { return task.Input{ExecutionID: "e1", StepKey: step} }

// run runs a step to its end. The error that comes beside the result is in the result too.
func (e *engine) run(step string) task.Result {
	res, _ := e.poller.Run(e.t.Context(), e.task, at(step))
	return res
}

// runUntilBlocked starts run in the background, and gives a func that waits for its result.
func (e *engine) runUntilBlocked(step string) func() task.Result {
	result := make(chan task.Result, 1)
	go func() { result <- e.run(step) }()
	synctest.Wait()
	return func() task.Result { return <-result }
}

func (e *engine) start(step string) polling.Step {
	e.t.Helper()
	started, err := e.poller.Start(e.t.Context(), e.task, at(step))
	require.NoError(e.t, err)
	require.Equal(e.t, task.Waiting, started.Result.Outcome)
	return started
}

func assertAnswer(t *testing.T, want string, res task.Result) {
	t.Helper()
	require.NoError(t, res.Err())
	assert.Equal(t, task.Completed, res.Outcome)
	assert.Equal(t, map[string]any{"answer": json.RawMessage(want)}, res.Variables)
}

func TestATaskThatOnlyWaitsIsResumedByItsTrigger(t *testing.T) {
	withEngine(t, onlyWaits, func(t *testing.T, e *engine) {
		const exact = `{"approved": true, "amount": 250.10}`
		result, start := e.runUntilBlocked("1"), time.Now()
		assert.Equal(t, http.StatusUnprocessableEntity, e.trigger(`{"executionId":"e1","inputs":{"approved":"yes"}}`))
		assert.Equal(t, http.StatusAccepted, e.trigger(`{"executionId":"e1","inputs":`+exact+`}`))
		assertAnswer(t, exact, result())
		assert.Zero(t, time.Since(start))
		assert.Empty(t, e.replyTos)
	})
}

func TestATaskThatNobodyCallsTimesOutForGood(t *testing.T) {
	withEngine(t, asks, func(t *testing.T, e *engine) {
		start, res := time.Now(), e.run("1")
		require.ErrorIs(t, res.Err(), task.ErrTimeout)
		assert.False(t, res.Error.Retryable)
		assert.Equal(t, time.Hour, time.Since(start))
		assert.Equal(t, http.StatusGone, e.post(e.replyTos[0], yes))
	})
}

func TestASteppingEngineResumesFromTheFeed(t *testing.T) {
	withEngine(t, asks, func(t *testing.T, e *engine) {
		step := e.start("1")
		assert.NotContains(t, string(step.State), e.replyTos[0][len(e.replyTos[0])-20:], "the State holds no secret")
		require.Equal(t, http.StatusAccepted, e.post(e.replyTos[0], yes))
		// The first delivery is never acknowledged, as after a crash.
		for range 2 {
			ending := e.next()
			assert.Equal(t, step.WaitID, ending.ID)
			resumed, _ := e.poller.Resume(t.Context(), e.task, at(ending.StepKey), step.State)
			assertAnswer(t, yes, resumed.Result)
		}
		assert.Len(t, e.replyTos, 1)
	})
}

func TestAnEarlyCallDecidesWhateverBecomesOfTheRequest(t *testing.T) {
	for _, status := range []int{202, 400, 429, 500} {
		withEngine(t, asks, func(t *testing.T, e *engine) {
			e.onRequest = func(replyTo string) int {
				assert.Equal(t, http.StatusAccepted, e.post(replyTo, yes))
				return status
			}
			assertAnswer(t, yes, e.run("1"))
		})
	}
}

func TestARetryKeepsTheURL(t *testing.T) {
	for status, whileFailed := range map[int]int{429: 422, 400: 410} {
		withEngine(t, asks, func(t *testing.T, e *engine) {
			e.onRequest = func(string) int { return status }
			require.ErrorIs(t, e.run("1").Err(), task.ErrStatus)
			assert.Equal(t, whileFailed, e.post(e.replyTos[0], "{}"), "only a retryable failure leaves the wait open")

			e.onRequest = func(string) int { return http.StatusAccepted }
			result := e.runUntilBlocked("1")
			assert.Equal(t, []string{e.replyTos[0], e.replyTos[0]}, e.replyTos)
			assert.Equal(t, http.StatusAccepted, e.post(e.replyTos[0], yes))
			assertAnswer(t, yes, result())
		})
	}
}

func TestACallBetweenTriesSavesTheSecondRequest(t *testing.T) {
	withEngine(t, asks, func(t *testing.T, e *engine) {
		e.onRequest = func(string) int { return http.StatusTooManyRequests }
		require.ErrorIs(t, e.run("1").Err(), task.ErrStatus)
		require.Equal(t, http.StatusAccepted, e.post(e.replyTos[0], yes))
		assertAnswer(t, yes, e.run("1"))
		assert.Len(t, e.replyTos, 1)
	})
}

func TestOfPollAndCallTheFirstWins(t *testing.T) {
	t.Run("the call", func(t *testing.T) {
		withEngine(t, asksAndPolls, func(t *testing.T, e *engine) {
			result := e.runUntilBlocked("1")
			time.Sleep(150 * time.Second)
			assert.Equal(t, http.StatusAccepted, e.trigger(approve("")))
			assertAnswer(t, yes, result())
			assert.Equal(t, 2, e.polls)
		})
	})
	t.Run("the poll", func(t *testing.T) {
		withEngine(t, asksAndPolls, func(t *testing.T, e *engine) {
			e.onPoll = func() int { return http.StatusOK }
			assertAnswer(t, polled, e.run("1"))
			assert.Equal(t, http.StatusGone, e.post(e.replyTos[0], yes))
		})
	})
	t.Run("a call accepted during the last poll", func(t *testing.T) {
		withEngine(t, asksAndPolls, func(t *testing.T, e *engine) {
			e.onPoll = func() int {
				assert.Equal(t, http.StatusAccepted, e.post(e.replyTos[0], yes))
				return http.StatusOK
			}
			assertAnswer(t, yes, e.run("1"))
		})
	})
}

func TestCancellingWithdrawsTheWait(t *testing.T) {
	withEngine(t, asks, func(t *testing.T, e *engine) {
		res, err := e.poller.Cancel(t.Context(), e.task, at("1"), e.start("1").State)
		require.NoError(t, err)
		assert.ErrorIs(t, res.Err(), task.ErrCanceled)

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancel)
		_, err = e.poller.Run(ctx, e.task, at("2"))
		assert.ErrorIs(t, err, task.ErrCanceled)

		assert.Equal(t, []int{410, 410}, []int{e.post(e.replyTos[0], yes), e.post(e.replyTos[1], yes)})
		e.assertFeedIsQuiet()
	})
}

func TestEachRoundOfALoopWaitsForItsOwnAnswer(t *testing.T) {
	withEngine(t, asks, func(t *testing.T, e *engine) {
		const reject = `{"executionId":"e1","stepKey":"1","inputs":` + no + `}`
		first := e.runUntilBlocked("1")
		require.Equal(t, http.StatusAccepted, e.trigger(reject))
		assertAnswer(t, no, first())

		second := e.runUntilBlocked("2")
		assert.NotEqual(t, e.replyTos[0], e.replyTos[1])
		assert.Equal(t, http.StatusOK, e.trigger(reject))
		assert.Equal(t, http.StatusConflict, e.post(e.replyTos[0], yes))
		assert.Equal(t, http.StatusAccepted, e.trigger(approve("")))
		assertAnswer(t, yes, second())
	})
}

func TestParallelBranchesGetTheirOwnAnswers(t *testing.T) {
	withEngine(t, onlyWaits, func(t *testing.T, e *engine) {
		legal, finance := e.runUntilBlocked("legal"), e.runUntilBlocked("finance")
		assert.Equal(t, http.StatusConflict, e.trigger(approve("")))
		assert.Equal(t, http.StatusAccepted, e.trigger(approve(`"stepKey":"finance",`)))
		assertAnswer(t, yes, finance())
		assert.Equal(t, http.StatusAccepted, e.trigger(`{"executionId":"e1","inputs":`+no+`}`))
		assertAnswer(t, no, legal())
	})
}
