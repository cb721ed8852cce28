package servers_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/internal/lab/labtest"
	"github.com/httptask/httptask/internal/testcert"
	"github.com/httptask/httptask/task"
)

const whoAmI = `ssl_verify_client on; location / { return 200 "$server_protocol $ssl_client_s_dn"; }`

func identity(t *testing.T, ca testcert.Cert) connection.TLS {
	me := ca.Issue(t, "engine")
	return connection.TLS{
		CA: connection.Value(ca.CertPEM), Cert: connection.Value(me.CertPEM), Key: connection.Value(me.KeyPEM),
	}
}

func TestNginx(t *testing.T) {
	ca := testcert.NewCA(t)
	host := connection.Value(labtest.Nginx(t, ca, whoAmI))
	with := func(settings connection.TLS) shop {
		return newShop(t, connection.Connection{Host: host, TLS: settings}, task.Options{})
	}
	with(identity(t, ca)).requireBody(t, "HTTP/2.0 CN=engine")
	with(connection.TLS{CA: connection.Value(ca.CertPEM)}).requireFailure(t, "status", "400", false)
	with(connection.TLS{TrustSelfSigned: true}).requireFailure(t, "send", "unknown authority", true)
}

func TestTinyproxy(t *testing.T) {
	ca := testcert.NewCA(t)
	secure, proxy := labtest.Nginx(t, ca, whoAmI), labtest.Tinyproxy(t, "ann", "s3cret")
	plain := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "proxied: ", r.Header.Get("Via") != "", r.Header.Get("Proxy-Authorization"))
	})
	through := func(login, host string, guard connection.Guard) shop {
		return newShop(t, connection.Connection{
			Host: connection.Value(host), TLS: identity(t, ca), Proxy: connection.Value("http://" + login + "@" + proxy),
		}, task.Options{Guard: guard})
	}
	through("ann:s3cret", secure, connection.Guard{}).requireBody(t, "HTTP/2.0 CN=engine")
	through("ann:s3cret", plain, connection.Guard{}).requireBody(t, "proxied: true")
	through("ann:old-s3cret", secure, connection.Guard{}).
		requireFailure(t, "send", "the proxy "+proxy+" answered 40", true)
	through("ann:s3cret", secure, connection.Guard{DenyLoopback: true}).requireFailure(t, "blocked", "loopback", false)
}
