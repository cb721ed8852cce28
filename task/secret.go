package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/httptask/httptask/expr"
	"github.com/httptask/httptask/internal/redact"
	"github.com/httptask/httptask/internal/suggest"
)

var errNoSecret = errors.New("no secret")

// Secret gives the value of ${secret.name}.
func (r *run) Secret(name string) (string, error) {
	if secret, ok := r.client.Secret(name); ok {
		return secret, nil
	}
	if secret, ok := r.in.Secrets[name]; ok {
		r.secrets = append(r.secrets, secret)
		return secret, nil
	}
	return "", fmt.Errorf("%w %q%s", errNoSecret, name, suggest.Hint(name, r.secretNames()))
}

func (r *run) secretNames() []string {
	return append(sortedKeys(r.in.Secrets), r.client.SecretNames()...)
}

// hideCredentials has header values redacted: whole, after a scheme such as Bearer, and after a name such as key=.
func (r *run) hideCredentials(values []string) {
	for _, value := range values {
		_, credentials, _ := strings.Cut(value, " ")
		_, named, _ := strings.Cut(strings.TrimRight(value, "="), "=")
		r.secrets = append(r.secrets, value, strings.TrimSpace(credentials), strings.Trim(named, `"`))
	}
}

func (r *run) redact(text string) string {
	if r.client == nil {
		return redact.Text(text, r.secrets)
	}
	return redact.Text(text, append(r.client.Secrets(), r.secrets...))
}

const maxMessageLength = 2000

// sanitize makes an error's text one short line with no secret in it.
func (r *run) sanitize(err *Error) {
	if err == nil {
		return
	}
	for _, text := range []*string{&err.Message, &err.Code} {
		if *text = oneLine(r.redact(*text)); len(*text) > maxMessageLength {
			*text = strings.ToValidUTF8((*text)[:maxMessageLength], "") + "…"
		}
	}
	if r.reveals(err.Cause) {
		err.Cause = nil
	}
}

// reveals reports whether err, or any error that it wraps, has a secret in its text.
func (r *run) reveals(err error) bool {
	if err == nil {
		return false
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	return r.redact(err.Error()) != err.Error() || r.reveals(errors.Unwrap(err)) ||
		isJoined && slices.ContainsFunc(joined.Unwrap(), r.reveals)
}

// masked gives a variable with no secret in it. JSON stays valid: a number that holds one becomes a string.
func (r *run) masked(value any) any {
	switch value := value.(type) {
	case string:
		return r.redact(value)
	case int, json.Number:
		if text := fmt.Sprint(value); r.redact(text) != text {
			return r.redact(text)
		}
	case []byte:
		return []byte(r.redact(string(value)))
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = r.masked(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for name, member := range value {
			object[r.redact(name)] = r.masked(member)
		}
		return object
	case json.RawMessage:
		if text := string(value); r.redact(text) != text {
			plain, _ := expr.Plain(value) // a stored body is valid
			masked, _ := json.Marshal(r.masked(plain))
			return json.RawMessage(masked)
		}
	}
	return value
}
