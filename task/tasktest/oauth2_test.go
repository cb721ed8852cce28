package tasktest_test

import (
	"context"
	"encoding/base64"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/httptask/httptask/task/tasktest"
)

const refusedToken = `401 {"error":"invalid_token"}`

func fetch(t *testing.T, api *tasktest.API, auth *tasktest.OAuth2, style oauth2.AuthStyle) (*oauth2.Token, error) {
	config := clientcredentials.Config{
		TokenURL: auth.TokenURL, ClientID: auth.ClientID, ClientSecret: auth.ClientSecret, AuthStyle: style,
	}
	return config.Token(context.WithValue(t.Context(), oauth2.HTTPClient, api.Client()))
}

func askWith(t *testing.T, api *tasktest.API, token *oauth2.Token) string {
	return ask(t, api, "GET /", "", "Authorization", "Bearer "+token.AccessToken)
}

func TestOnlyALiveTokenReachesTheScript(t *testing.T) {
	inBothModes(t, func(t *testing.T, start starter) {
		for _, style := range []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams} {
			api := start(t, tasktest.Text(200, "first"), tasktest.Text(200, "second"))
			auth := api.OAuth2(tasktest.OAuth2Options{ClientSecret: "a+b c%:"})
			assert.Equal(t, refusedToken, ask(t, api, "GET /", ""))

			token, err := fetch(t, api, auth, style)
			require.NoError(t, err)
			assert.Zero(t, token.Expiry)
			assert.Equal(t, "200 first", askWith(t, api, token))
			auth.Revoke()
			assert.Equal(t, refusedToken, askWith(t, api, token))

			assert.Equal(t, 1, auth.Fetches())
			assert.Len(t, api.Requests(), 3)
		}
	})
}

func TestATokenExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t, tasktest.Status(204))
		token, err := fetch(t, api, api.OAuth2(tasktest.OAuth2Options{Lifetime: time.Hour}), oauth2.AuthStyleInHeader)
		require.NoError(t, err)
		assert.Equal(t, time.Hour, time.Until(token.Expiry))
		time.Sleep(time.Hour - time.Second)
		assert.Equal(t, "204", askWith(t, api, token))
		time.Sleep(time.Second)
		assert.Equal(t, refusedToken, askWith(t, api, token))
	})
}

func TestTheTokenEndpointChecksTheRequest(t *testing.T) {
	api := tasktest.New(t)
	api.OAuth2(tasktest.OAuth2Options{Path: "/token", ClientID: "me", ClientSecret: "a+b"})
	for _, c := range []struct{ call, basic, grant, want string }{
		{"POST /token", "me:a+b", "client_credentials", "access_token"},
		{"POST /token", "me:wrong", "client_credentials", `401 {"error":"invalid_client"}`},
		{"POST /token", "me:a+b", "password", `400 {"error":"unsupported_grant_type"}`},
		{"GET /token", "me:a+b", "client_credentials", `400 {"error":"invalid_request"}`},
	} {
		basic := "Basic " + base64.StdEncoding.EncodeToString([]byte(c.basic))
		assert.Contains(t, ask(t, api, c.call, "grant_type="+c.grant, "Authorization", basic), c.want)
	}
}

func TestTheTokenServerCanFailAndGuardAnotherAPI(t *testing.T) {
	login, shop := tasktest.Listen(t), tasktest.Listen(t, tasktest.Status(204))
	auth := login.OAuth2(tasktest.OAuth2Options{})
	auth.Guard(shop)
	auth.Fail(tasktest.Status(503))

	_, err := fetch(t, login, auth, oauth2.AuthStyleInHeader)
	assert.ErrorContains(t, err, "503")
	token, err := fetch(t, login, auth, oauth2.AuthStyleInHeader)
	require.NoError(t, err)
	assert.Equal(t, refusedToken, ask(t, shop, "GET /", ""))
	assert.Equal(t, "204", askWith(t, shop, token))
	assert.Equal(t, 2, auth.Fetches())
}
