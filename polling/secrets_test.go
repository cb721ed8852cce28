package polling_test

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/internal/redact"
	"github.com/httptask/httptask/task/tasktest"
)

func assertHides(t *testing.T, state []byte, secret string) {
	t.Helper()
	assert.Equal(t, string(state), redact.Text(string(state), []string{secret}))
}

func TestAnEchoedSecretStaysOutOfTheStateAndStillReachesThePoll(t *testing.T) {
	const secret = "Zq7/+x=9&kW~"
	named := map[string]connection.Value{"X-Key": secret}
	sources := map[string]struct {
		edit string
		conn connection.Connection
	}{
		"bearer":        {conn: connection.Connection{Auth: connection.Bearer(secret)}},
		"password":      {conn: connection.Connection{Auth: connection.Basic("ann", secret)}},
		"key as a user": {conn: connection.Connection{Auth: connection.Basic(secret, "x")}},
		"header key":    {conn: connection.Connection{Auth: connection.APIKeyHeader("X-Key", secret)}},
		"query key":     {conn: connection.Connection{Auth: connection.APIKeyQuery("key", secret)}},
		"header":        {conn: connection.Connection{Headers: named}},
		"cookie":        {conn: connection.Connection{Headers: map[string]connection.Value{"Cookie": "a=b; sid=" + secret}}},
		"named":         {conn: connection.Connection{Secrets: named}},
		"authorization": {edit: `request: {authorization: "token ann:${key}"}`},
		"typed":         {edit: `request: {authorization: "token ` + secret + `"}`},
		"secret header": {edit: `request: {secretHeaders: {X-Key: "${key}"}}`},
	}
	echoes := map[string]string{
		"plain":     secret,
		"percent":   url.QueryEscape(secret),
		"base64":    base64.StdEncoding.EncodeToString([]byte(secret)),
		"base64url": base64.RawURLEncoding.EncodeToString([]byte(secret)),
	}
	for name, source := range sources {
		for spelling, echo := range echoes {
			bubble(t, name+", "+spelling, func(t *testing.T) {
				body := strings.ReplaceAll(asJSON(t, vars{"id": 7, "echo": echo}), "/", `\/`)
				w := newWorld(t, tasktest.JSON(202, body).Header("Location", "/jobs/7?s="+url.QueryEscape(secret)), done)
				w.conn.Auth, w.conn.Headers, w.conn.Secrets = source.conn.Auth, source.conn.Headers, source.conn.Secrets
				w.in.Vars = vars{"key": secret}
				job := compile(t, source.edit, `
result: {saveRequest: true}
poll: {request: {url: null, headers: {X-Echo: "${start.body.echo}"}}}`)

				step := w.start(job)

				assertHides(t, step.State, secret)
				assert.Equal(t, "completed", ending(w.finish(job, step)))
				assert.Equal(t, []string{secret, echo}, []string{w.api.Last().Query.Get("s"), w.api.Last().Header.Get("X-Echo")})
			})
		}
	}
}

func TestAnEchoedTokenIsReplacedByTheCurrentOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		token := func(r tasktest.Request) string { return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") }
		w := newWorld(t, tasktest.Func(func(r tasktest.Request) tasktest.Reply {
			return status(202).Header("Location", "/jobs/7?token="+token(r))
		}), done)
		auth := w.api.OAuth2(tasktest.OAuth2Options{})
		w.conn.Auth = connection.OAuth2(connection.Value(auth.TokenURL), "test-client", "test-secret")
		job := compile(t, byDefault)

		step := w.start(job)
		assertHides(t, step.State, token(w.api.Last()))
		auth.Revoke()

		assert.Equal(t, "completed", ending(w.finish(job, step)))
		assert.Equal(t, token(w.api.Last()), w.api.Last().Query.Get("token"))
	})
}

func TestAParameterOfTheTokenRequestMayBePartOfTheLocation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, status(202).Header("Location", "/accounts/acct-12345/jobs/7"), done)
		auth := w.api.OAuth2(tasktest.OAuth2Options{})
		w.conn.Auth = connection.OAuth2(connection.Value(auth.TokenURL), "test-client", "test-secret")
		w.conn.Auth.Params = map[string]connection.Value{"account_id": "acct-12345"}
		assert.Equal(t, "completed", ending(w.step(compile(t, byDefault))))
		assert.Equal(t, "/accounts/acct-12345/jobs/7", w.api.Last().Path)
	})
}

func TestAKeyInAHostThatComesFromASecretIsHidden(t *testing.T) {
	const key = "T0kenOfAWebhook-0123456789"
	t.Setenv("HOOK", "https://api.test/hooks/"+key)
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, status(202).Header("Location", "jobs/7"), status(400))
		w.conn.Host = connection.Env("HOOK")
		job := compile(t, byDefault)
		step := w.start(job)
		assertHides(t, step.State, key)
		assert.Contains(t, w.finish(job, step).Error.Message, "/hooks/*****/jobs/7 answered 400")
		assert.Equal(t, "/hooks/"+key+"/jobs/7", w.api.Last().Path)
	})
}

func TestASecretThatCannotBePutBackIsNeitherStoredNorMangled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, tasktest.JSON(202, vars{"id": base64.StdEncoding.EncodeToString([]byte("7:s3cret-token"))}))
		w.conn.Auth = connection.Bearer("s3cret-token")
		step, err := w.poller().Start(t.Context(), compile(t), w.in)
		assert.ErrorContains(t, err, "holds a secret")
		assert.Nil(t, step.State)
	})
}

func TestDataCannotNameASecretAndHaveItSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const forged = "\x1furl:secret.key\x1f"
		w := newWorld(t, tasktest.JSON(202, vars{"id": forged}), done)
		w.conn.Secrets = map[string]connection.Value{"key": "s3cret-key"}
		w.step(compile(t))
		assert.Equal(t, "/jobs/"+forged, w.api.Last().Path)
	})
}

func TestAnEchoedCallbackURLStaysOutOfTheState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, started.Header("Reply-To", callbackURL), done)
		w.callbacks = newStore()
		job := compile(t, racing, `result: {extract: {echo: start.header("Reply-To")}}`)
		step := w.start(job)
		assertHides(t, step.State, "unguessable")
		assert.Equal(t, vars{"echo": "https://engine.test/waits/withheld"}, w.finish(job, step).Variables)
	})
}
