package client

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/internal/origin"
	"github.com/httptask/httptask/internal/pace"
	"github.com/httptask/httptask/status"
)

// Client is one connection with its secrets read. It never changes, and is safe for concurrent use.
//
// It has no CloseIdleConnections on purpose: go-retryablehttp would call that after each failure.
type Client struct {
	entry    *entry                // nil without a connection
	conn     connection.Connection // all literal
	base     *url.URL
	origins  origin.Set
	renewOn  status.Matcher
	secrets  []string
	hostKeys []string // the secrets in the host's path

	headers []header
	signer  connection.Signer
	tokens  *tokens // nil unless the auth is OAuth2

	gate      *pace.Gate
	transport *transport
}

// newClient makes the client of a valid connection, with whatever still fits of the previous one, which may be nil.
func (e *entry) newClient(conn connection.Connection, hostIsSecret bool, previous *Client) (*Client, error) {
	c := &Client{entry: e, conn: conn, headers: headersOf(conn), secrets: secretsOf(conn), signer: conn.Auth.Signer}
	// Validate has parsed each of these.
	c.base, _ = origin.ParseURL(string(conn.Host))
	if hostIsSecret {
		c.hostKeys = keysIn(c.base)
		c.secrets = append(c.secrets, c.hostKeys...)
	}
	c.renewOn, _ = cmp.Or(conn.Auth.RenewOn, "401").Parse()
	c.origins = origin.Set{origin.Of(c.base)}
	for _, text := range conn.Origins {
		if o, err := origin.Parse(string(text)); err == nil {
			c.origins = append(c.origins, o)
		}
	}
	tokenURL, _ := origin.ParseURL(string(conn.Auth.TokenURL))

	if previous != nil && previous.conn.RateLimit == conn.RateLimit && previous.conn.MaxConcurrent == conn.MaxConcurrent {
		c.gate = previous.gate
	} else {
		perSecond, _ := pace.ParseRate(string(conn.RateLimit))
		c.gate = pace.NewGate(perSecond, conn.MaxConcurrent)
	}

	settings := transportSettings{tls: conn.TLS, proxy: strings.TrimSpace(string(conn.Proxy))}
	if conn.TLS.Cert != "" {
		settings.certFor = slices.Clone(c.origins)
		if tokenURL != nil {
			settings.certFor = append(settings.certFor, origin.Of(tokenURL))
		}
	}
	if previous != nil && previous.transport.settings.equal(settings) {
		c.transport = previous.transport
	} else {
		parsed, err := parseTLS(conn.TLS)
		if err != nil {
			return nil, err
		}
		c.transport = e.pool.newTransport(settings, parsed)
	}

	if tokenURL != nil {
		c.tokens = e.pool.tokensFor(c.tokenRequest(tokenURL), previous)
	}
	return c, nil
}

// Base gives the connection's host, or nil without a connection. The caller must not change it.
func (c *Client) Base() *url.URL { return c.base }

// TestPath gives the path that tests the connection.
func (c *Client) TestPath() string { return string(c.conn.TestPath) }

// Allows reports whether u is at one of the connection's origins. Without a connection every URL is allowed.
func (c *Client) Allows(u *url.URL) bool { return c.base == nil || c.origins.Has(u) }

// HasAuth reports whether the connection logs in, by its auth or by an Authorization header of its own.
func (c *Client) HasAuth() bool {
	return !c.conn.Auth.Type.Is(connection.AuthNone) ||
		slices.ContainsFunc(c.headers, func(h header) bool { return h.name == "Authorization" })
}

// KeyParam gives the name of the query parameter that carries an API key, or "".
func (c *Client) KeyParam() string { return string(c.conn.Auth.Query) }

// Secret gives the value of ${secret.name}.
func (c *Client) Secret(name string) (string, bool) {
	v, ok := c.conn.Secrets[name]
	return string(v), ok
}

// SecretNames lists what [Client.Secret] knows, in alphabetical order.
func (c *Client) SecretNames() []string { return slices.Sorted(maps.Keys(c.conn.Secrets)) }

// Admit waits for the connection's rate and concurrency limits. Call release when the response has been read.
func (c *Client) Admit(ctx context.Context) (release func(), err error) {
	c.transport.pool.rush.Join()
	return c.gate.Admit(ctx)
}

// RoundTrip sends one request through the middleware and the guard. It follows no redirect.
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) {
	return c.transport.wrapped.RoundTrip(req)
}
