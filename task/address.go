package task

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/httptask/httptask/expr"
)

var (
	errNotAbsolute = errors.New("the URL must start with http:// or https://, unless the task names a connection")
	errClimbs      = errors.New(`a path cannot hold ".."`)
)

// checkAddress finds what is wrong with a URL template whatever its values are.
func checkAddress(template *expr.URL, hasConnection bool) error {
	text, whole := template.Prefix()
	if !whole {
		// What follows the last slash may go on in a placeholder.
		text = text[:strings.LastIndexByte(text, '/')+1]
		if text == "" || strings.HasSuffix(text, "://") {
			return nil
		}
	}
	if !isAbsolute(text) {
		if !hasConnection {
			return fmt.Errorf("%w: %q", errNotAbsolute, withoutQuery(text))
		}
		text = "http://host/" + text
	}
	u, err := parseAddress(text)
	if err == nil && slices.Contains(strings.Split(u.Path, "/"), "..") {
		return errClimbs // typed beside an encoded slash, which in a value is only text
	}
	return err
}

func isAbsolute(address string) bool {
	scheme, _, found := strings.Cut(address, "://")
	return found && !strings.ContainsAny(scheme, "/?#")
}

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}

func parseAddress(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the URL's scheme, host or port is not valid") // err quotes the query
	}
	return u, checkURL(u)
}

func checkURL(u *url.URL) error {
	_, badPort := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16)
	switch {
	case u.Scheme != "http" && u.Scheme != "https":
		return fmt.Errorf("the URL's scheme is %.20q; only http and https are spoken", u.Scheme)
	case u.Hostname() == "":
		return errors.New("the URL has no host")
	case badPort != nil:
		return fmt.Errorf("the URL's port is %.20s; the highest is 65535", u.Port())
	case u.User != nil:
		return errors.New("the URL holds a user name or a password; put those in a connection")
	case strings.Contains(u.Path, ".."):
		for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
			if segment, _ := url.PathUnescape(segment); segment == ".." {
				return errClimbs
			}
		}
	}
	return nil
}

// renderURL gives the absolute URL of a request, with its query.
func (r *run) renderURL(plan *requestPlan) (*url.URL, *Error) {
	rendered, err := plan.url.Append(r.scratch[:0], &r.scope)
	if err != nil {
		return nil, renderFailure(plan.field+".url", err)
	}
	address, _, _ := strings.Cut(string(rendered), "#")
	if !isAbsolute(address) {
		base := r.client.Base()
		if base == nil {
			return nil, failure(ErrConnection, plan.field+".url", errNotAbsolute)
		}
		address = under(base, address)
	}
	u, err := url.Parse(address)
	if err == nil && !r.client.Allows(u) {
		return nil, r.outsideConnection(plan.field+".url", u)
	}
	if err != nil || checkURL(u) != nil {
		_, err = parseAddress(address)
		return nil, failure(ErrRender, plan.field+".url", err)
	}
	if plan.query != nil {
		query, failed := r.appendPairs(append(r.scratch[:0], strings.TrimSuffix(u.RawQuery, "&")...), plan.query)
		if failed != nil {
			return nil, failed
		}
		u.RawQuery = string(query)
	}
	return u, nil
}

// under joins a path, which may have a query, to a connection's host with one slash.
func under(base *url.URL, path string) string {
	prefix := base.EscapedPath()
	if path == "" || path[0] == '?' {
		return base.Scheme + "://" + base.Host + prefix + path
	}
	return base.Scheme + "://" + base.Host + strings.TrimRight(prefix, "/") + "/" + strings.TrimLeft(path, "/")
}

func (r *run) appendPairs(out []byte, pairs []pair) (_ []byte, failed *Error) {
	for _, p := range pairs {
		for _, t := range p.values {
			var err error
			if out, err = t.AppendPairs(out, p.name, &r.scope); err != nil {
				return nil, renderFailure(p.field, err)
			}
		}
	}
	return out, nil
}

func (r *run) outsideConnection(field string, u *url.URL) *Error {
	return failuref(ErrBlocked, field, "%s is not an origin of the connection %q; if it may have the credentials, "+
		"add it to the connection's origins", originOf(u), r.task.spec.Connection)
}

// originOf gives a URL's scheme, host and port, spelled the same for URLs of the same origin.
func originOf(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(strings.TrimSuffix(u.Host, ":"+u.Port())) + ":" + port
}

// trusts reports whether u may have what was meant for home: credentials, the task's headers and its body.
func (r *run) trusts(u *url.URL, home string) bool {
	if r.client.Base() != nil {
		return r.client.Allows(u)
	}
	return originOf(u) == home
}

// describe names a request in an error or a log line. Where a redirect led to another origin, the path is left out: it
// may be signed, and we would not know which part is the secret.
func (m *message) describe() string {
	text := m.method + " " + m.url.Scheme + "://" + m.url.Host
	if m.bare {
		return text
	}
	return text + m.url.EscapedPath()
}
