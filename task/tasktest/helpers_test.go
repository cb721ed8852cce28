package tasktest_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/httptask/httptask/task/tasktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type starter func(tasktest.TB, ...tasktest.Reply) *tasktest.API

func inBothModes(t *testing.T, test func(t *testing.T, start starter)) {
	t.Run("in memory", func(t *testing.T) { test(t, tasktest.New) })
	t.Run("on loopback", func(t *testing.T) { test(t, tasktest.Listen) })
}

// send makes a call such as "GET /orders", with header names and values in turn.
func send(ctx context.Context, api *tasktest.API, call, body string, header ...string) (*http.Response, error) {
	method, target, _ := strings.Cut(call, " ")
	r, err := http.NewRequestWithContext(ctx, method, api.URL+target, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	return api.RoundTrip(r)
}

// ask gives the answer to a call as "200 body".
func ask(t *testing.T, api *tasktest.API, call, body string, header ...string) string {
	t.Helper()
	response, err := send(t.Context(), api, call, body, header...)
	require.NoError(t, err)
	return summary(response, nil)
}

func summary(response *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(fmt.Sprintf("%d %s", response.StatusCode, body))
}

// spy keeps the failures that a fixture reports.
type spy struct {
	*testing.T
	mu       sync.Mutex
	failures []string
}

func (s *spy) Errorf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}

func (s *spy) reported() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failures
}
