package labtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/internal/testcert"
)

// Nginx starts nginx with TLS and HTTP/2, and gives its URL. Its certificate is from ca, and with "ssl_verify_client
// on;" it wants one from ca too. directives go into its server block.
func Nginx(tb testing.TB, ca testcert.Cert, directives string) string {
	tb.Helper()
	program, addr, dir := Program(tb, "nginx"), FreeAddr(tb), tb.TempDir()
	cert := ca.Issue(tb, "127.0.0.1")
	writeFile(tb, dir, "server.pem", cert.CertPEM+cert.KeyPEM)
	writeFile(tb, dir, "ca.pem", ca.CertPEM)
	config := writeFile(tb, dir, "nginx.conf", fmt.Sprintf(`
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events { worker_connections 4096; }
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server {
		listen %s ssl http2;
		ssl_protocols TLSv1.2 TLSv1.3;
		ssl_certificate server.pem;
		ssl_certificate_key server.pem;
		ssl_client_certificate ca.pem;
		%s
	}
}`, addr, directives))
	Start(tb, exec.Command(program, "-p", dir, "-c", config), addr)
	return "https://" + addr
}

// Tinyproxy starts a forward proxy that wants the given login, and gives its host:port.
func Tinyproxy(tb testing.TB, user, password string) string {
	tb.Helper()
	program, addr := Program(tb, "tinyproxy"), FreeAddr(tb)
	host, port, err := net.SplitHostPort(addr)
	require.NoError(tb, err)
	config := writeFile(tb, tb.TempDir(), "tinyproxy.conf", fmt.Sprintf(
		"Listen %s\nPort %s\nMaxClients 2000\nLogLevel Warning\nBasicAuth %s %s\n", host, port, user, password))
	Start(tb, exec.Command(program, "-d", "-c", config), addr)
	return addr
}

func writeFile(tb testing.TB, dir, name, text string) string {
	tb.Helper()
	path := filepath.Join(dir, name)
	require.NoError(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}
