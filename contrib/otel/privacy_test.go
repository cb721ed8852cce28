package otel_test

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/propagation"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func runWithBaggage(t *testing.T, o *observed, spec task.Spec) {
	bag, err := baggage.Parse("tenant=acme")
	require.NoError(t, err)
	_, err = o.Run(baggage.ContextWithBaggage(t.Context(), bag), spec, task.Input{})
	require.NoError(t, err)
}

func TestTheServerIsToldTheRequestsSpanAndNoBaggage(t *testing.T) {
	api := tasktest.New(t, tasktest.Status(200))
	o := observe(t, task.Options{Transport: api})

	runWithBaggage(t, o, get("https://shop.test/"))

	span := o.requests()[0].SpanContext()
	assert.Equal(t, fmt.Sprintf("00-%s-%s-01", span.TraceID(), span.SpanID()), api.Last().Header.Get("Traceparent"))
	assert.NotContains(t, api.Last().Header, "Baggage")
}

func TestATasksOwnTraceHeaderStands(t *testing.T) {
	api := tasktest.New(t, tasktest.Status(200))
	spec := get("https://shop.test/")
	spec.Request.Headers = task.Headers{"traceparent": "mine"}

	observe(t, task.Options{Transport: api}).run(spec)

	assert.Equal(t, []string{"mine"}, api.Last().Header["Traceparent"])
}

func TestNothingIsPropagatedWhereARedirectLeavesTheOrigin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t).On("shop.test/a", redirect("https://SHOP.test:443/b")).
			On("/b", redirect("https://files.test/signed-path")).On("files.test/signed-path", redirect("/c")).
			On("files.test/c", tasktest.Drop(), tasktest.Status(200))
		o := observe(t, task.Options{Transport: api}, propagation.TraceContext{}, propagation.Baggage{})

		runWithBaggage(t, o, get("https://shop.test/a"))

		require.Len(t, api.Requests(), 8)
		for _, request := range api.Requests() {
			atHome := request.Host != "files.test"
			assert.Equal(t, atHome, request.Header.Get("Traceparent") != "", request)
			assert.Equal(t, atHome, request.Header.Get("Baggage") != "", request)
		}
		assert.Equal(t, "https://files.test", column(o.requests(), "url.full")[2])
	})
}

func TestATokenRequestIsATraceOfItsOwnThatIsNotPropagated(t *testing.T) {
	api := tasktest.New(t, tasktest.Status(200))
	login := api.OAuth2(tasktest.OAuth2Options{ClientID: "id", ClientSecret: "hush"})
	o := observe(t, task.Options{Transport: api, Connections: registry(t, connection.Connection{
		Name: "shop", Host: "https://shop.test", Auth: connection.OAuth2(connection.Value(login.TokenURL), "id", "hush"),
	})})

	res := o.run(task.Spec{ID: "get", Connection: "shop", Request: task.Request{URL: "/orders"}})

	require.Equal(t, task.Completed, res.Outcome)
	assert.Equal(t, []string{api.URL, "https://shop.test/orders"}, column(o.requests(), "url.full"))
	assert.False(t, o.requests()[0].Parent().IsValid())
	assert.NotContains(t, login.Requests()[0].Header, "Traceparent")
}

func TestNoSecretIsRecorded(t *testing.T) {
	echo := tasktest.Func(func(r tasktest.Request) tasktest.Reply {
		return tasktest.JSON(500, map[string]string{"echo": r.Path + r.Header.Get("X-Key") + r.Query.Get("key")})
	})
	picked := "response.body.echo"
	for name, tc := range map[string]struct {
		reply tasktest.Reply
		error task.BusinessError
	}{
		"completed":           {reply: tasktest.Text(200, "hush-body").Header("Set-Cookie", "hush-cookie")},
		"dropped":             {reply: tasktest.Drop()},
		"timed out":           {reply: tasktest.Stall()},
		"redirected":          {reply: redirect("https://files.test/hush-signed?sig=hush-sig")},
		"echoed as a code":    {echo, task.BusinessError{Code: picked}},
		"echoed as a message": {echo, task.BusinessError{Message: picked}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := tasktest.New(t, tc.reply).On("files.test/", tasktest.Status(200))
				o := observe(t, task.Options{Transport: api, Connections: registry(t, connection.Connection{
					Name: "shop", Host: "https://shop.test", Auth: connection.APIKeyQuery("key", "hush-query"),
					Headers: map[string]connection.Value{"X-Key": "hush-header"},
					Secrets: map[string]connection.Value{"bot": "hush/path é"},
				})})

				_, _ = o.Run(t.Context(), task.Spec{ID: "get", Connection: "shop", Error: tc.error, Request: task.Request{
					URL: "/${secret.bot}/${secret.own}?ssn=${ssn}",
				}}, task.Input{Vars: map[string]any{"ssn": "hush-data"}, Secrets: map[string]string{"own": "hush-input"}})

				require.NotEmpty(t, o.requests())
				assert.Equal(t, "https://shop.test/*****/*****", column(o.requests(), "url.full")[0])
				assert.NotContains(t, o.everything(), "hush")
			})
		})
	}
}
