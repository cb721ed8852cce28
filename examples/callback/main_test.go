package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// launch runs the program, and gives a func that reads its next line. After the last line comes the error, if any.
func launch(ctx context.Context, file string, order int) (readLine func() string) {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(run(ctx, "127.0.0.1:0", file, order, writer)) }()
	lines := bufio.NewReader(reader)
	return func() string {
		line, err := lines.ReadString('\n')
		if err != nil {
			return err.Error()
		}
		return strings.TrimSpace(line)
	}
}

// curl sends what the printed line would.
func curl(t *testing.T, line string) int {
	t.Helper()
	parts := regexp.MustCompile(`^curl (\S+) -H '(\S+): (\S+)' -d '(.+)'$`).FindStringSubmatch(line)
	require.NotNil(t, parts, line)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, parts[1], strings.NewReader(parts[4]))
	require.NoError(t, err)
	req.Header.Set(parts[2], parts[3])
	response, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestAnOrderWaitsAcrossARestartAndIsApprovedOnce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "approvals.db")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	first := launch(ctx, file, 1)
	require.Equal(t, "order-1 is waiting. To approve it:", first())
	first()
	stop()
	require.Equal(t, "context canceled", first())

	second := launch(t.Context(), file, 1)
	require.Equal(t, "order-1 is waiting. To approve it:", second())
	require.Equal(t, http.StatusAccepted, curl(t, second()))
	assert.Equal(t, []string{"order-1 was approved", "EOF"}, []string{second(), second()})

	third := launch(t.Context(), file, 1)
	assert.Equal(t, []string{"order-1 was approved", "EOF"}, []string{third(), third()})
}

func TestARejectionIsABusinessError(t *testing.T) {
	readLine := launch(t.Context(), filepath.Join(t.TempDir(), "approvals.db"), 2)
	require.Equal(t, "order-2 is waiting. To approve it:", readLine())
	rejection := strings.Replace(readLine(), "true", `false, "comment": "over budget"`, 1)
	require.Equal(t, http.StatusAccepted, curl(t, rejection))
	assert.Equal(t, []string{"order-2 was rejected: over budget", "EOF"}, []string{readLine(), readLine()})
}
