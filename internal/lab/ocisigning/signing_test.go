package ocisigning_test

import (
	"crypto/rand"
	"crypto/rsa"
	"testing"

	"github.com/oracle/oci-go-sdk/v65/common"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/dialect"
	"github.com/httptask/httptask/dialect/oci"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

const keyID = "ST$test-token"

const definition = `{
	"modelType": "REST_TASK", "identifier": "COPY", "apiCallMode": "ASYNC_GENERIC",
	"authConfig": {"modelType": "OCI_RESOURCE_AUTH_CONFIG", "resourcePrincipalSource": "APPLICATION"},
	"typedExpressions": [{"name": "JOB", "expression": "json_path(SYS.RESPONSE_PAYLOAD, '$.id')"}],
	"executeRestCallConfig": {"methodType": "POST", "configValues": {"configParamValues": {
		"requestURL": {"stringValue": "${BASE}/copy/${NAME}?as=${NAME}"},
		"requestPayload": {"stringValue": "{\"name\": \"${NAME}\"}"}
	}}},
	"pollRestCallConfig": {"methodType": "GET", "configValues": {"configParamValues": {
		"requestURL": {"stringValue": "${BASE}/jobs/#{JOB}"},
		"pollCondition": {"stringValue": "json_path(SYS.RESPONSE_PAYLOAD, '$.state') == 'RUNNING'"},
		"pollInterval": {"objectValue": 0.001}, "pollIntervalUnit": {"stringValue": "SECONDS"},
		"pollMaxDuration": {"objectValue": 1}, "pollMaxDurationUnit": {"stringValue": "HOURS"}
	}}},
	"cancelRestCallConfig": {"methodType": "POST", "configValues": {"configParamValues": {
		"requestURL": {"stringValue": "${BASE}/jobs/#{JOB}/cancel"}
	}}}
}`

const firstCall = "POST /copy/caf%C3%A9/a%20b?as=caf%C3%A9%2Fa%20b"

// principal gives the SDK's signer a key that was made for the test.
type principal struct{ key *rsa.PrivateKey }

func (p principal) PrivateRSAKey() (*rsa.PrivateKey, error) { return p.key, nil }
func (p principal) KeyID() (string, error)                  { return keyID, nil }

func newKey(t *testing.T) *rsa.PrivateKey {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	return key
}

type rig struct {
	api    *tasktest.API
	poller *polling.Poller
	task   *task.Compiled
	in     task.Input
}

// newRig signs with one key, for a server that answers 401 unless the other verifies the request.
func newRig(t *testing.T, signing *rsa.PrivateKey, trusted *rsa.PublicKey) rig {
	t.Helper()
	guarded := func(status int, body string) tasktest.Reply {
		return tasktest.Func(func(r tasktest.Request) tasktest.Reply {
			if err := verify(r, trusted); err != nil {
				t.Logf("%s: %v", r, err)
				return tasktest.Status(401)
			}
			return tasktest.JSON(status, body)
		})
	}
	api := tasktest.Listen(t)
	api.On("POST /copy/", guarded(202, `{"id": "j1"}`))
	api.On("GET /jobs/j1", guarded(200, `{"state": "RUNNING"}`), guarded(200, `{"state": "DONE"}`))
	api.On("POST /jobs/j1/cancel", guarded(200, `{}`))

	registry, err := connection.NewRegistry(connection.Connection{
		Name: oci.ApplicationConnection, Host: connection.Value(api.URL),
		Auth: oci.Auth(common.DefaultRequestSigner(principal{signing})),
	})
	require.NoError(t, err)
	exec, err := task.NewExecutor(task.Options{Connections: registry})
	require.NoError(t, err)
	tasks, err := oci.Load([]byte(definition))
	require.NoError(t, err)
	in := task.Input{Vars: map[string]any{"BASE": api.URL, "NAME": "café/a b"}}
	compiled, err := dialect.Compile(exec, tasks[0], in.Vars)
	require.NoError(t, err)
	return rig{api, polling.New(exec, polling.Options{}), compiled, in}
}

func TestTheFirstRequestAndEachPollAreSigned(t *testing.T) {
	key := newKey(t)
	r := newRig(t, key, &key.PublicKey)
	_, err := r.poller.Run(t.Context(), r.task, r.in)
	require.NoError(t, err)
	assert.Equal(t, []string{firstCall, "GET /jobs/j1", "GET /jobs/j1"}, r.api.Calls())
	assert.Equal(t, `{"name": "café/a b"}`, r.api.Requests()[0].Body)
}

func TestACancelRequestWithNoBodyIsSigned(t *testing.T) {
	key := newKey(t)
	r := newRig(t, key, &key.PublicKey)
	step, err := r.poller.Start(t.Context(), r.task, r.in)
	require.NoError(t, err)
	result, _ := r.poller.Cancel(t.Context(), r.task, r.in, step.State)
	assert.Nil(t, result.CancelError)
	assert.Equal(t, []string{firstCall, "POST /jobs/j1/cancel"}, r.api.Calls())
}

func TestAnotherKeyIsRefused(t *testing.T) {
	r := newRig(t, newKey(t), &newKey(t).PublicKey)
	result, err := r.poller.Run(t.Context(), r.task, r.in)
	assert.ErrorIs(t, err, task.ErrStatus)
	assert.Equal(t, 401, result.Status)
	assert.Equal(t, []string{firstCall}, r.api.Calls())
}
