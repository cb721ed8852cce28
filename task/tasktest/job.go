package tasktest

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// JobOptions say when and how a job ends. It ends once both Polls and Takes are reached; with neither, at once.
type JobOptions struct {
	// Polls is the number of the first poll that finds the job ended.
	Polls int
	// Takes is how long the job runs.
	Takes time.Duration
	// Fails ends the job as [Failed] instead of [Done].
	Fails bool
	// Result is the field result of an ended job, given as to [JSON]. Default: no such field.
	Result any
}

// JobState is the field state in the replies about a job.
type JobState string

// The states of a job.
const (
	Running  JobState = "RUNNING"
	Done     JobState = "DONE"
	Failed   JobState = "FAILED"
	Canceled JobState = "CANCELED"
)

// Job is long-running work behind an API. Each start is a run of its own. It is safe for concurrent use.
type Job struct {
	base    string
	options JobOptions
	result  json.RawMessage

	mu             sync.Mutex
	runs           []*run
	polls, cancels int
}

type run struct {
	id       string
	started  time.Time
	polls    int
	canceled bool
}

// Job adds three routes under path. For "/jobs" they are:
//
//	POST   /jobs     202, Location: /jobs/1, {"id": "1", "state": "RUNNING", "percent": 0}
//	GET    /jobs/1   202 while it runs, then 200 {"id": "1", "state": "DONE", "percent": 100, "result": ...}
//	DELETE /jobs/1   200 {"id": "1", "state": "CANCELED"}, or 409 if it is done or has failed
func (a *API) Job(path string, options JobOptions) *Job {
	j := &Job{base: strings.TrimSuffix(path, "/") + "/", options: options}
	if options.Result != nil {
		j.result = must(json.Marshal(json.RawMessage(jsonText(options.Result))))
	}
	a.On("POST "+path, Func(j.start))
	a.On("GET "+j.base+"{id}", j.withRun(j.poll))
	a.On("DELETE "+j.base+"{id}", j.withRun(j.cancel))
	return j
}

// Starts counts the runs.
func (j *Job) Starts() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.runs)
}

// Polls counts the polls of all runs.
func (j *Job) Polls() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.polls
}

// Cancels counts the cancel requests for all runs, also those that came too late.
func (j *Job) Cancels() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.cancels
}

// State gives the state of the latest run, or "" before the first.
func (j *Job) State() JobState {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.runs) == 0 {
		return ""
	}
	return j.state(j.runs[len(j.runs)-1])
}

func (j *Job) start(Request) Reply {
	j.mu.Lock()
	defer j.mu.Unlock()
	r := &run{id: strconv.Itoa(len(j.runs) + 1), started: time.Now()}
	j.runs = append(j.runs, r)
	accepted := jobReport{ID: r.id, State: Running, Percent: new(0)}
	return JSON(http.StatusAccepted, accepted).Header("Location", j.base+r.id)
}

func (j *Job) withRun(answer func(*run) Reply) Reply {
	return Func(func(request Request) Reply {
		j.mu.Lock()
		defer j.mu.Unlock()
		number, _ := strconv.Atoi(request.PathValue("id"))
		if number < 1 || number > len(j.runs) {
			return JSON(http.StatusNotFound, `{"error":"no such job"}`)
		}
		return answer(j.runs[number-1])
	})
}

func (j *Job) poll(r *run) Reply {
	j.polls++
	r.polls++
	report := j.report(r)
	if report.State == Running {
		return JSON(http.StatusAccepted, report)
	}
	return JSON(http.StatusOK, report)
}

func (j *Job) cancel(r *run) Reply {
	j.cancels++
	if state := j.state(r); state == Done || state == Failed {
		return JSON(http.StatusConflict, j.report(r))
	}
	r.canceled = true
	return JSON(http.StatusOK, j.report(r))
}

type jobReport struct {
	ID      string          `json:"id"`
	State   JobState        `json:"state"`
	Percent *int            `json:"percent,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

func (j *Job) report(r *run) jobReport {
	report := jobReport{ID: r.id, State: j.state(r)}
	switch report.State {
	case Running:
		report.Percent = new(min(j.percent(r), 99))
	case Done, Failed:
		report.Percent, report.Result = new(100), j.result
	}
	return report
}

func (j *Job) state(r *run) JobState {
	switch {
	case r.canceled:
		return Canceled
	case r.polls < j.options.Polls || time.Since(r.started) < j.options.Takes:
		return Running
	case j.options.Fails:
		return Failed
	default:
		return Done
	}
}

// percent is how far the run has come towards the further of its two ends.
func (j *Job) percent(r *run) int {
	percent := 100
	if j.options.Polls > 0 {
		percent = 100 * r.polls / j.options.Polls
	}
	if j.options.Takes > 0 {
		percent = min(percent, int(100*time.Since(r.started).Seconds()/j.options.Takes.Seconds()))
	}
	return percent
}
