package labtest

import (
	"net"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Temporal starts a Temporal server that keeps everything in memory, and gives its host:port. It has the namespace
// "default". Each setting is dynamic configuration, as KEY=JSON.
func Temporal(tb testing.TB, settings ...string) string {
	tb.Helper()
	program, addr := Program(tb, "temporal"), FreeAddr(tb)
	host, port, err := net.SplitHostPort(addr)
	require.NoError(tb, err)
	// The version check is the server's one call to an outside host.
	env := []string{"HOME=" + tb.TempDir(), "TEMPORAL_VERSION_CHECK_DISABLED=1"}
	args := []string{"server", "start-dev", "--headless", "--ip", host, "--port", port, "--log-level", "error"}
	for _, setting := range append([]string{"frontend.enableServerVersionCheck=false"}, settings...) {
		args = append(args, "--dynamic-config-value", setting)
	}
	cmd := exec.Command(program, args...)
	cmd.Env = env
	Start(tb, cmd, addr)
	// The server listens before it can serve the namespace.
	require.Eventually(tb, func() bool {
		probe := exec.Command(program, "task-queue", "describe", "--task-queue", "probe", "--address", addr)
		probe.Env = env
		return probe.Run() == nil
	}, time.Minute, 100*time.Millisecond)
	return addr
}
