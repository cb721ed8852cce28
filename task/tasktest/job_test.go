package tasktest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/httptask/httptask/task/tasktest"
)

func TestEachRunOfAJobEndsOrIsCancelledOnItsOwn(t *testing.T) {
	inBothModes(t, func(t *testing.T, start starter) {
		api := start(t)
		job := api.Job("/jobs", tasktest.JobOptions{Polls: 2, Result: `{"total": 250.10}`})
		assert.Empty(t, job.State())
		const done = `{"id":"1","state":"DONE","percent":100,"result":{"total":250.10}}`
		for _, step := range [][2]string{
			{"GET /jobs/1", `404 {"error":"no such job"}`},
			{"POST /jobs", `202 {"id":"1","state":"RUNNING","percent":0}`},
			{"POST /jobs", `202 {"id":"2","state":"RUNNING","percent":0}`},
			{"GET /jobs/1", `202 {"id":"1","state":"RUNNING","percent":50}`},
			{"GET /jobs/1", "200 " + done},
			{"DELETE /jobs/1", "409 " + done},
			{"DELETE /jobs/2", `200 {"id":"2","state":"CANCELED"}`},
			{"GET /jobs/2", `200 {"id":"2","state":"CANCELED"}`},
		} {
			assert.Equal(t, step[1], ask(t, api, step[0], ""), step[0])
		}
		assert.Equal(t, []int{2, 3, 2}, []int{job.Starts(), job.Polls(), job.Cancels()})
		assert.Equal(t, tasktest.Canceled, job.State())
	})
}

func TestAJobCanFailAfterHours(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t)
		job := api.Job("/exports", tasktest.JobOptions{Takes: 6 * time.Hour, Fails: true})
		ask(t, api, "POST /exports", "")
		for job.State() == tasktest.Running {
			assert.Contains(t, ask(t, api, "GET /exports/1", ""), "RUNNING")
			time.Sleep(time.Minute)
		}
		assert.Equal(t, 360, job.Polls())
		assert.Equal(t, `200 {"id":"1","state":"FAILED","percent":100}`, ask(t, api, "GET /exports/1", ""))
	})
}
