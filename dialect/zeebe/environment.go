package zeebe

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/httptask/httptask/connection"
)

// Source says where configuration variables come from.
type Source struct {
	// Variables are the configuration if there is no URL.
	Variables map[string]string
	// URL answers GET with [{"key": ..., "value": ...}].
	URL string
	// Auth logs in to URL. Default: not at all.
	Auth connection.Auth
	// Reload is how long an answer from URL is used. Default: 15s.
	Reload time.Duration
	// Logger is told at level Warn when a reload fails. Default: silence.
	Logger *slog.Logger
	// Transport replaces the transport; it is meant for tests.
	Transport http.RoundTripper
}

// ReadEnvironment gives the source that the HTTP worker's settings describe: ENV_VARS_URL, ENV_VARS_RELOAD_RATE and
// ENV_VARS_M2M_*, or else the variables that start with ZEEBE_ENV_ or LOCAL_ENV_VARS_PREFIX. It takes [os.Environ].
func ReadEnvironment(environ []string) (Source, error) {
	env := make(map[string]string, len(environ))
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	setting := func(name string) string { return strings.TrimSpace(env[name]) }
	if setting("ENV_VARS_URL") != "" {
		return remoteSource(setting)
	}
	prefix := cmp.Or(setting("LOCAL_ENV_VARS_PREFIX"), "ZEEBE_ENV_")
	text := cmp.Or(setting("LOCAL_ENV_VARS_REMOVE_PREFIX"), "true")
	remove, err := strconv.ParseBool(text)
	if err != nil {
		return Source{}, fmt.Errorf("LOCAL_ENV_VARS_REMOVE_PREFIX is %q; write true or false", text)
	}
	source := Source{Variables: map[string]string{}}
	for name, value := range env {
		if len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			if remove {
				name = name[len(prefix):]
			}
			source.Variables[name] = value
		}
	}
	return source, nil
}

func remoteSource(setting func(name string) string) (Source, error) {
	source := Source{URL: setting("ENV_VARS_URL")}
	if text := setting("ENV_VARS_RELOAD_RATE"); text != "" {
		milliseconds, err := strconv.ParseUint(text, 10, 40)
		if err != nil {
			return Source{}, fmt.Errorf("ENV_VARS_RELOAD_RATE is %q; write a number of milliseconds", text)
		}
		source.Reload = max(time.Duration(milliseconds)*time.Millisecond, time.Nanosecond) // 0 is for every job
	}
	m2m := func(name string) connection.Value { return connection.Value(setting("ENV_VARS_M2M_" + name)) }
	if m2m("BASE_URL") == "" {
		return source, nil
	}
	for _, name := range []string{"CLIENT_ID", "CLIENT_SECRET"} {
		if m2m(name) == "" {
			return Source{}, fmt.Errorf("ENV_VARS_M2M_BASE_URL is set, so ENV_VARS_M2M_%s is needed too", name)
		}
	}
	source.Auth = connection.OAuth2(m2m("BASE_URL"), m2m("CLIENT_ID"), m2m("CLIENT_SECRET"))
	source.Auth.Style, source.Auth.RenewOn = connection.StyleJSON, "401, 403"
	if m2m("AUDIENCE") != "" {
		source.Auth.Params = map[string]connection.Value{"audience": m2m("AUDIENCE")}
	}
	return source, nil
}
