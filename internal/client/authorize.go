package client

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/internal/media"
	"github.com/httptask/httptask/internal/redact"
)

// header is one that a connection sets on every request, and how it looks when a request is shown.
type header struct{ name, value, masked string }

const contentType = "Content-Type"

// set puts the header on a request. A form keeps its own type, since no other could describe its encoding.
func (h header) set(req *http.Request, value string) {
	if h.name == contentType {
		if own := req.Header.Get(contentType); strings.HasPrefix(own, "multipart/") || media.KindOf(own) == media.Form {
			return
		}
	}
	req.Header[h.name] = []string{value}
}

// ContentType gives the Content-Type among the connection's headers, or "".
func (c *Client) ContentType() string {
	for _, h := range c.headers {
		if h.name == contentType {
			return h.value
		}
	}
	return ""
}

func headersOf(conn connection.Connection) []header {
	var all []header
	add := func(name, scheme string, value connection.Value) {
		h := header{http.CanonicalHeaderKey(name), scheme + strings.TrimSpace(string(value)), scheme + redact.Mask}
		if slices.Contains(publicHeaders, h.name) {
			h.masked = h.value
		}
		all = append(all, h)
	}
	for name, value := range conn.Headers {
		add(name, "", value)
	}
	slices.SortFunc(all, func(a, b header) int { return strings.Compare(a.name, b.name) })
	switch auth := conn.Auth; {
	case auth.Type.Is(connection.AuthBasic):
		pair := base64.StdEncoding.EncodeToString([]byte(auth.Username + ":" + auth.Password))
		add("Authorization", "Basic ", connection.Value(pair))
	case auth.Type.Is(connection.AuthBearer):
		add("Authorization", "Bearer ", auth.Token)
	case auth.Header != "":
		add(string(auth.Header), "", auth.Value)
	}
	return all
}

// Grant says which token a request was given, so that [Client.Renew] can drop that one and no newer.
type Grant struct {
	tokens *tokens
	token  *token
}

// Authorize gives a request the connection's headers and credentials, and then has it signed. It changes req and its
// headers, but not the URL that req points to.
func (c *Client) Authorize(ctx context.Context, req *http.Request) (Grant, error) {
	var grant Grant
	for _, h := range c.headers {
		h.set(req, h.value)
	}
	if name := c.KeyParam(); name != "" {
		setParam(req, name, strings.ReplaceAll(url.QueryEscape(string(c.conn.Auth.Value)), "+", "%20"))
	}
	if c.tokens != nil {
		var err error
		if grant, err = c.grant(ctx, req); err != nil {
			return Grant{}, err
		}
		req.Header["Authorization"] = []string{grant.token.header}
	}
	if c.signer != nil {
		req.URL = new(*req.URL)
		if err := c.signer.Sign(req); err != nil {
			if ctx.Err() != nil {
				return Grant{}, ctx.Err()
			}
			_, network := errors.AsType[*net.OpError](err)
			return Grant{}, newError(Auth, network, fmt.Errorf("the signer failed: %w", err), c.secrets)
		}
	}
	return grant, nil
}

func (c *Client) grant(ctx context.Context, req *http.Request) (Grant, error) {
	t, err := c.tokens.get(ctx, c, req)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Kind == Auth && !failure.Temporary {
		// The client secret may have been rotated since it was cached.
		if next := c.reread(ctx); next != nil && next.tokens != nil && next.tokens != c.tokens && next.Allows(req.URL) {
			t, err = next.tokens.get(ctx, next, req)
			return Grant{next.tokens, t}, err
		}
	}
	return Grant{c.tokens, t}, err
}

// Mask gives a request what [Client.Authorize] would, with every secret masked. It does no I/O and signs nothing.
func (c *Client) Mask(req *http.Request) {
	for _, h := range c.headers {
		h.set(req, h.masked)
	}
	if name := c.KeyParam(); name != "" {
		setParam(req, name, redact.Mask)
	}
	if c.tokens != nil {
		req.Header["Authorization"] = []string{"Bearer " + redact.Mask}
	}
}

// setParam replaces a query parameter, and keeps the order and the spelling of the others.
func setParam(req *http.Request, name, escaped string) {
	pairs := slices.DeleteFunc(strings.Split(req.URL.RawQuery, "&"), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		key, _ = url.QueryUnescape(key)
		return key == name || pair == ""
	})
	req.URL = new(*req.URL)
	req.URL.RawQuery = strings.Join(append(pairs, url.QueryEscape(name)+"="+escaped), "&")
}

// Renew reports whether status says that the credentials were stale, and others are to be had. If so, get the client
// from the pool again and send the request once more.
func (c *Client) Renew(ctx context.Context, g Grant, status int) bool {
	if !c.renewOn.Has(status) {
		return false
	}
	if g.token != nil {
		g.tokens.drop(g.token)
		return true
	}
	if len(c.headers) == 0 && c.KeyParam() == "" {
		return false
	}
	next := c.reread(ctx)
	return next != nil && (!slices.Equal(next.headers, c.headers) || next.conn.Auth.Value != c.conn.Auth.Value)
}

// reread gives the connection as its sources have it now, or nil.
func (c *Client) reread(ctx context.Context) *Client {
	next, _ := c.entry.pool.client(ctx, c.conn.Name, true)
	return next
}
