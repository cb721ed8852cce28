//go:build unix

package labtest

import (
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Postgres runs a new PostgreSQL server until the test ends, and gives the URL of its empty database. The server has
// its default settings, so commits wait for the disk. It is taken from PATH or from where Debian installs it.
func Postgres(tb testing.TB) string {
	tb.Helper()
	bin := postgresBin(tb)
	// The parent of tb.TempDir is closed to other users, and the server may be one.
	dir, err := os.MkdirTemp("", "postgres")
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	credential := postgresUser(tb, dir)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: credential}
		return cmd
	}

	output, err := command("initdb", "--pgdata", dir, "--username", "postgres", "--auth", "trust",
		"--encoding", "UTF8", "--no-locale", "--no-sync").CombinedOutput()
	require.NoError(tb, err, "initdb printed:\n%s", output)

	addr := FreeAddr(tb)
	host, port, err := net.SplitHostPort(addr)
	require.NoError(tb, err)
	Start(tb, command("postgres", "-D", dir, "-h", host, "-p", port, "-c", "unix_socket_directories="), addr)
	// The server listens a little before it lets anyone in.
	url := "postgres://postgres@" + addr + "/postgres?sslmode=disable"
	require.Eventually(tb, func() bool { return command("pg_isready", "--dbname", url).Run() == nil },
		time.Minute, 20*time.Millisecond, "PostgreSQL does not accept connections on %s", addr)
	return url
}

func postgresBin(tb testing.TB) string {
	tb.Helper()
	initdb := "initdb"
	if _, err := exec.LookPath(initdb); err != nil {
		if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(installed) > 0 {
			initdb = installed[len(installed)-1]
		}
	}
	path, err := filepath.EvalSymlinks(Program(tb, initdb))
	require.NoError(tb, err)
	return filepath.Dir(path)
}

// postgresUser hands dir to the user nobody if the test runs as root, which PostgreSQL refuses to be. Else it is nil.
func postgresUser(tb testing.TB, dir string) *syscall.Credential {
	tb.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	require.NoError(tb, err)
	uid, err := strconv.Atoi(nobody.Uid)
	require.NoError(tb, err)
	gid, err := strconv.Atoi(nobody.Gid)
	require.NoError(tb, err)
	require.NoError(tb, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
