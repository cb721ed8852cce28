package install_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/httptask/httptask/internal/lab/labtest"
)

const (
	core    = "github.com/httptask/httptask"
	contrib = core + "/contrib"
)

// shell runs programs in one directory, with additions to the environment.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) with(env ...string) shell { return shell{s.t, s.dir, slices.Concat(s.env, env)} }

func (s shell) run(program string, args ...string) string {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	out, err := cmd.Output()
	require.NoError(s.t, err, "%v\n%s%s", cmd, out, &stderr)
	return strings.TrimSpace(string(out))
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, data, 0o644))
}

// localGit ignores the user's settings, and can reach no other machine.
var localGit = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file"}

// committed is fixed so that the same files have the same version, and the build cache serves a second run.
var committed = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// snapshot commits the working tree's tracked files to a new repository, and gives its path and its version.
func snapshot(t *testing.T) (repo, version string) {
	const checkout = "../../.."
	if exec.Command(labtest.Program(t, "git"), "-C", checkout, "rev-parse").Run() != nil {
		labtest.Lack(t, "a git clone of the project")
	}
	repo = t.TempDir()
	tracked := shell{t: t, dir: checkout}.run("git", "ls-files", "-z")
	for name := range strings.SplitSeq(strings.TrimSuffix(tracked, "\x00"), "\x00") {
		data, err := os.ReadFile(filepath.Join(checkout, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted, and not yet committed
		}
		require.NoError(t, err)
		write(t, filepath.Join(repo, name), data)
	}
	date := committed.Format(time.RFC3339)
	git := shell{t, repo, localGit}.with("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	git.run("git", "init", "--initial-branch=main")
	git.run("git", "add", "--force", ".")
	git.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Snapshot")
	return repo, module.PseudoVersion("v0", "", committed, git.run("git", "rev-parse", "--short=12", "HEAD"))
}

// publish lays both modules out as a module proxy would serve the branch main, and gives the proxy's URL.
func publish(t *testing.T, repo, version string) string {
	proxy := t.TempDir()
	info := fmt.Appendf(nil, `{"Version": %q, "Time": %q}`, version, committed.Format(time.RFC3339))
	for path, dir := range map[string]string{core: repo, contrib: filepath.Join(repo, "contrib")} {
		var archive bytes.Buffer
		require.NoError(t, zip.CreateFromDir(&archive, module.Version{Path: path, Version: version}, dir))
		goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		require.NoError(t, err)
		for name, data := range map[string][]byte{
			"@latest": info, "@v/list": nil, "@v/main.info": info,
			"@v/" + version + ".info": info, "@v/" + version + ".mod": goMod, "@v/" + version + ".zip": archive.Bytes(),
		} {
			write(t, filepath.Join(proxy, path, name), data)
		}
	}
	return "file://" + proxy
}

// newMachine gives the environment of a user with an empty module cache. Modules come from the given proxies, then
// from the real cache, which is only read, then from the configured proxies, and never straight from their hosts.
func newMachine(t *testing.T, proxies ...string) []string {
	setting := func(name string) string { return shell{t: t}.run("go", "env", name) }
	proxies = append(proxies, "file://"+filepath.Join(setting("GOMODCACHE"), "cache", "download"))
	for proxy := range strings.FieldsFuncSeq(setting("GOPROXY"), func(r rune) bool { return r == ',' || r == '|' }) {
		if proxy != "direct" {
			proxies = append(proxies, proxy)
		}
	}
	return slices.Concat(localGit, []string{
		"GOPROXY=" + strings.Join(proxies, ","), "GOMODCACHE=" + t.TempDir(), "GOCACHE=" + setting("GOCACHE"),
		"GOENV=off", "GOWORK=off", "GOTOOLCHAIN=local", "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=", "GOVCS=",
		// Without -trimpath each new cache directory would have everything compiled again.
		"GOFLAGS=-modcacherw -trimpath -buildvcs=false",
	})
}
