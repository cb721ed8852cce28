package zeebe_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/dialect/zeebe"
	"github.com/httptask/httptask/task/tasktest"
)

func TestLocalVariablesHaveAPrefix(t *testing.T) {
	for settings, want := range map[string]texts{
		"":                                   {"A": "1=2", "b": ""},
		"LOCAL_ENV_VARS_PREFIX=MY_":          {"C": "3"},
		"LOCAL_ENV_VARS_REMOVE_PREFIX=FALSE": {"ZEEBE_ENV_A": "1=2", "zeebe_env_b": ""},
		"ENV_VARS_URL=https://config.test":   nil,
	} {
		source, err := zeebe.ReadEnvironment([]string{"ZEEBE_ENV_A=1=2", "zeebe_env_b=", "MY_C=3", "HOME=/h", settings})
		require.NoError(t, err)
		assert.Equal(t, want, source.Variables, settings)
	}
}

func TestAWrongSettingIsNamed(t *testing.T) {
	for settings, want := range (texts{
		"LOCAL_ENV_VARS_REMOVE_PREFIX=maybe":      `LOCAL_ENV_VARS_REMOVE_PREFIX is "maybe"`,
		"ENV_VARS_URL=u ENV_VARS_RELOAD_RATE=15s": "write a number of milliseconds",
		"ENV_VARS_URL=u ENV_VARS_M2M_BASE_URL=t":  "ENV_VARS_M2M_CLIENT_ID is needed",
	}) {
		_, err := zeebe.ReadEnvironment(strings.Fields(settings))
		assert.ErrorContains(t, err, want)
	}
}

func remote(t *testing.T, api *tasktest.API, log *strings.Builder, settings ...string) (*zeebe.Configuration, error) {
	source, err := zeebe.ReadEnvironment(append([]string{"ENV_VARS_URL=https://config.test/vars?k=hush"}, settings...))
	require.NoError(t, err)
	source.Transport, source.Logger = api, slog.New(slog.NewTextHandler(log, nil))
	configuration, err := zeebe.OpenConfiguration(t.Context(), source)
	t.Cleanup(configuration.Close)
	return configuration, err
}

func TestReloadingKeepsTheLastGoodSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t,
			tasktest.Text(200, `[{"key": "A", "value": "x"},
				{"key": "n", "value": 2.50}, {"key": "z", "value": null}]`),
			tasktest.Status(500),
			tasktest.JSON(200, `[{"key": "A", "value": "hush`), tasktest.JSON(200, `{"A": "hush"}`),
			tasktest.JSON(200, `[{"name": "A"}]`), tasktest.JSON(200, `[{"key": "A", "value": ["hush"]}]`),
			tasktest.JSON(200, `[{"key": "A", "value": true}]`))
		var log strings.Builder
		configuration, err := remote(t, api, &log)
		require.NoError(t, err)
		for loads := 1; loads <= 6; loads++ {
			assert.Equal(t, texts{"A": "x", "n": "2.50"}, configuration.Variables(t.Context()))
			time.Sleep(14 * time.Second)
			configuration.Variables(t.Context())
			assert.Len(t, api.Requests(), loads)
			time.Sleep(time.Second)
		}
		assert.Equal(t, texts{"A": "true"}, configuration.Variables(t.Context()))
		assert.Equal(t, 5, strings.Count(log.String(), "level=WARN"))
		assert.NotContains(t, log.String(), "hush")
	})
}

func TestASlowReloadHoldsUpOneCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := tasktest.New(t, tasktest.JSON(200, `[{"key": "A", "value": 1}]`),
			tasktest.JSON(200, `[]`).After(time.Second))
		configuration, err := remote(t, api, new(strings.Builder))
		require.NoError(t, err)
		time.Sleep(time.Minute)
		reloaded := make(chan texts)
		go func() { reloaded <- configuration.Variables(t.Context()) }()
		synctest.Wait()
		assert.Equal(t, texts{"A": "1"}, configuration.Variables(t.Context()))
		assert.Empty(t, <-reloaded)
	})
}

func TestAJobSeesReloadedNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorker(t, nil)
		w.api.On("GET /vars", tasktest.JSON(200, `[]`), tasktest.JSON(200, `[{"key": "x", "value": "config"}]`))
		configuration, err := remote(t, w.api, new(strings.Builder), "ENV_VARS_RELOAD_RATE=0")
		require.NoError(t, err)
		w.Handler = zeebe.NewHandler(w.exec, configuration)
		assert.Equal(t, "/variable", w.sent(texts{"url": shop + "/{{x}}"}, `{"x": "variable"}`).Target)
		time.Sleep(time.Millisecond)
		assert.Equal(t, "/config", w.sent(texts{"url": shop + "/{{x}}"}, `{"x": "variable"}`).Target)
	})
}

func TestTheFirstLoadMustSucceed(t *testing.T) {
	api := tasktest.New(t, tasktest.Status(404))
	_, err := remote(t, api, new(strings.Builder))
	assert.EqualError(t, err,
		"the configuration variables cannot be loaded: GET https://config.test/vars answered 404 Not Found")
	_, err = remote(t, api, new(strings.Builder), "ENV_VARS_URL=config.test")
	assert.ErrorContains(t, err, "must start with http")
}

func TestTheTokenIsAskedForInJSONAndRenewed(t *testing.T) {
	api := tasktest.New(t).
		On("POST /token", tasktest.JSON(200, `{"token_type": "Bearer", "access_token": "one"}`),
			tasktest.JSON(200, `{"token_type": "Bearer", "access_token": "two"}`)).
		On("GET /vars", tasktest.Status(403), tasktest.JSON(200, `[]`))
	_, err := remote(t, api, new(strings.Builder), "ENV_VARS_M2M_BASE_URL=https://login.test/token",
		"ENV_VARS_M2M_CLIENT_ID=me", "ENV_VARS_M2M_CLIENT_SECRET=pw", "ENV_VARS_M2M_AUDIENCE=workers")
	require.NoError(t, err)
	assert.JSONEq(t,
		`{"client_id": "me", "client_secret": "pw", "audience": "workers", "grant_type": "client_credentials"}`,
		api.Requests()[0].Body)
	assert.Equal(t, "Bearer two", api.Last().Header.Get("Authorization"))
}
