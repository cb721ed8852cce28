package task

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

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

// hideCredentials has header values redacted, both whole and without a scheme such as Bearer.
func (r *run) hideCredentials(values []string) {
	for _, value := range values {
		_, credentials, _ := strings.Cut(value, " ")
		r.secrets = append(r.secrets, value, strings.TrimSpace(credentials))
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
		words := strings.FieldsFunc(r.redact(*text), func(c rune) bool { return unicode.IsControl(c) || c == '\u2028' })
		if *text = strings.Join(words, " "); len(*text) > maxMessageLength {
			*text = strings.ToValidUTF8((*text)[:maxMessageLength], "") + "…"
		}
	}
	if err.Cause != nil && r.redact(err.Cause.Error()) != err.Cause.Error() {
		err.Cause = nil
	}
}
