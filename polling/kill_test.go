package polling_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/polling"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

const hostVariable, fileVariable = "POLLING_TEST_HOST", "POLLING_TEST_FILE"

// runFromFile is an engine whose only memory is a file. It gives the deadlines that it was told of.
func runFromFile(t *testing.T, host, file string) (deadlines []time.Time, err error) {
	registry, err := connection.NewRegistry(connection.Connection{
		Name: "api", Host: connection.Value(host),
		Auth: connection.OAuth2(connection.Value(host+"/oauth2/token"), "test-client", "test-secret"),
	})
	require.NoError(t, err)
	executor, err := task.NewExecutor(task.Options{Connections: registry})
	require.NoError(t, err)
	defer executor.Close()
	saved, _ := os.ReadFile(file) // the first process finds none
	job := compile(t, "poll: {interval: 5ms, timeout: 1h}")
	_, err = polling.New(executor, polling.Options{}).RunWith(t.Context(), job, task.Input{}, polling.RunOptions{
		State:      saved,
		Checkpoint: func(state json.RawMessage) error { return os.WriteFile(file, state, 0o600) },
		Progress:   func(step polling.Step) { deadlines = append(deadlines, step.Deadline) },
	})
	return deadlines, err
}

func TestAJobOutlivesAProcessThatIsKilledInMidPoll(t *testing.T) {
	if host := os.Getenv(hostVariable); host != "" {
		_, err := runFromFile(t, host, os.Getenv(fileVariable))
		t.Fatal("the process was not killed:", err)
	}
	ctx, kill := context.WithCancel(t.Context()) // a command's context ends it with SIGKILL
	defer kill()
	api := tasktest.Listen(t, started, running, tasktest.Func(func(tasktest.Request) tasktest.Reply {
		kill()
		return tasktest.Stall()
	}), running, done)
	auth, file := api.OAuth2(tasktest.OAuth2Options{}), filepath.Join(t.TempDir(), "state.json")
	first := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	first.Env = append(os.Environ(), hostVariable+"="+api.URL, fileVariable+"="+file)
	output, _ := first.CombinedOutput()
	require.Equal(t, []string{post, get, get}, api.Calls(), string(output))
	require.False(t, first.ProcessState.Success())
	oldToken := strings.TrimPrefix(api.Last().Header.Get("Authorization"), "Bearer ")
	auth.Revoke()

	state, err := os.ReadFile(file)
	require.NoError(t, err)
	var saved struct{ Deadline time.Time }
	require.NoError(t, json.Unmarshal(state, &saved))
	deadlines, err := runFromFile(t, api.URL, file)

	require.NoError(t, err)
	assert.Equal(t, []string{post, get, get, get, get}, api.Calls())
	assert.Equal(t, saved.Deadline, deadlines[len(deadlines)-1])
	assert.Equal(t, 2, auth.Fetches())
	assertHides(t, state, oldToken)
	assertHides(t, state, auth.ClientSecret)
}
