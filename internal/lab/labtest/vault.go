package labtest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// VaultServer is a Vault in development mode, with a KV version 2 engine at "secret".
type VaultServer struct{ URL, Token string }

// Vault starts a Vault that keeps everything in memory.
func Vault(tb testing.TB) VaultServer {
	tb.Helper()
	program, addr := Program(tb, "vault"), FreeAddr(tb)
	v := VaultServer{"http://" + addr, rand.Text()}
	cmd := exec.Command(program, "server", "-dev", "-dev-no-store-token",
		"-dev-listen-address="+addr, "-dev-root-token-id="+v.Token)
	cmd.Env = []string{"HOME=" + tb.TempDir()}
	Start(tb, cmd, addr)
	// Vault listens before it has mounted the engine.
	require.Eventually(tb, func() bool {
		return v.Call(tb, http.MethodGet, "secret/config", nil) == http.StatusOK
	}, time.Minute, 50*time.Millisecond)
	return v
}

// Put stores a new version of the secret at "secret/"+path.
func (v VaultServer) Put(tb testing.TB, path string, values map[string]string) {
	tb.Helper()
	require.Equal(tb, http.StatusOK, v.Call(tb, http.MethodPost, "secret/data/"+path, map[string]any{"data": values}))
}

// Call uses Vault's API as root, and gives the status.
func (v VaultServer) Call(tb testing.TB, method, path string, body any) int {
	tb.Helper()
	data, err := json.Marshal(body)
	require.NoError(tb, err)
	req, err := http.NewRequestWithContext(tb.Context(), method, v.URL+"/v1/"+path, bytes.NewReader(data))
	require.NoError(tb, err)
	req.Header.Set("X-Vault-Token", v.Token)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	require.NoError(tb, err)
	defer resp.Body.Close()
	return resp.StatusCode
}
