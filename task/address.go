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
	}
	return checkPath(u)
}

func checkPath(u *url.URL) error {
	if strings.Contains(u.Path, "..") {
		for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
			if segment, _ := url.PathUnescape(segment); segment == ".." {
				return errClimbs
			}
		}
	}
	return nil
}

// typedOrigin is the start of a URL template, if that spells out the whole origin. It is parsed only once.
type typedOrigin struct {
	length int // of its text
	url    *url.URL
}

func originTypedIn(template *expr.URL) typedOrigin {
	prefix, _ := template.Prefix()
	parts := strings.SplitN(prefix, "/", 4)
	if len(parts) == 4 && isAbsolute(prefix) && !strings.ContainsAny(parts[2], "?#") {
		length := len(prefix) - len(parts[3]) - len("/")
		u, _ := url.Parse(prefix[:length]) // checkAddress reports it
		return typedOrigin{length, u}
	}
	return typedOrigin{}
}

// renderURL gives the absolute URL of a request, with its query.
func (r *run) renderURL(plan *requestPlan) (*url.URL, *Error) {
	rendered, err := plan.url.Append(r.address[:0], &r.scope)
	if err != nil {
		return nil, renderFailure(plan.field+".url", err)
	}
	address, _, _ := strings.Cut(string(rendered), "#")
	u, failed := r.locate(plan, address)
	if failed != nil {
		return nil, failed
	}
	if plan.query != nil {
		query, failed := r.appendPairs(append(r.address[:0], strings.TrimSuffix(u.RawQuery, "&")...), plan.query)
		if failed != nil {
			return nil, failed
		}
		u.RawQuery = string(query)
	}
	return u, nil
}

// locate makes a rendered address a URL at which the task may aim.
func (r *run) locate(plan *requestPlan, address string) (u *url.URL, _ *Error) {
	var err error
	switch base := r.client.Base(); {
	case plan.origin.url != nil:
		u = at(plan.origin.url, address[plan.origin.length:])
		err = checkPath(u)
	case isAbsolute(address):
		u, err = parseAddress(address)
	case base == nil:
		return nil, failure(ErrConnection, plan.field+".url", errNotAbsolute)
	default:
		u = at(base, under(base.EscapedPath(), address))
		err = checkPath(u)
	}
	switch {
	case u != nil && !r.client.Allows(u):
		return nil, r.outsideConnection(plan.field+".url", u)
	case err != nil:
		return nil, failure(ErrRender, plan.field+".url", err)
	}
	return u, nil
}

// at gives the URL of a path and query, as a template has encoded them, at another URL's origin.
func at(origin *url.URL, target string) *url.URL {
	path, query, hasQuery := strings.Cut(target, "?")
	u := &url.URL{
		Scheme: origin.Scheme, Host: origin.Host, Path: path, RawQuery: query, ForceQuery: hasQuery && query == "",
	}
	// Without these, net/url writes a path as it is. With a RawPath, it would decode and compare that at each use.
	if strings.ContainsAny(path, "%!'()*[]") {
		u.RawPath = path
		u.Path, _ = url.PathUnescape(path)
	}
	return u
}

// under joins a path, which may have a query, to a connection's own with one slash.
func under(base, path string) string {
	if path == "" || path[0] == '?' {
		return base + path
	}
	return strings.TrimRight(base, "/") + "/" + strings.TrimLeft(path, "/")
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
