package callback_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/callback"
)

func (f fixture) list(secret string) int {
	return send(f, http.MethodGet, "/triggers", "", "X-Api-Key", secret).Code
}

func TestAKeyOpensOnlyWhatItsScopesAllow(t *testing.T) {
	reader := callback.NewKey("reader", "r", callback.ScopeRead)
	hub := newFixture(t, callback.Options{Keys: []callback.Key{
		reader, callback.NewKey("caller", "\ufeffx\r\n", callback.ScopeExecute),
	}})
	hub.open(approval("e1", "1"))
	for secret, want := range map[string][2]int{
		"": {401, 401}, " ": {401, 401}, "R": {401, 401}, reader.Hash: {401, 401}, "r": {200, 403}, "x": {403, 202},
	} {
		assert.Equal(t, want, [2]int{hub.list(secret), hub.trigger(approve(""), "X-Api-Key", secret)}, "%q", secret)
	}
}

func TestWithNoKeysNoOneIsLetIn(t *testing.T) {
	hub := newFixture(t, callback.Options{Keys: []callback.Key{}})
	hub.open(approval("e1", "1"))
	assert.Equal(t, http.StatusUnauthorized, hub.trigger(approve("")))
	assert.Equal(t, http.StatusUnauthorized, hub.post("/triggers/approval", approve("")))
	assert.Equal(t, http.StatusUnauthorized, hub.list(apiKey))
}

func TestKeysAreAddedAndRevokedOnEveryReplica(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := callback.Options{Store: callback.NewMemoryStore()}
		hub, other := newFixture(t, options), newFixture(t, options)
		assertAnswer := func(secret string, want int) {
			t.Helper()
			assert.Equal(t, want, hub.list(secret))
			time.Sleep(time.Second)
			assert.Equal(t, []int{want, want}, []int{hub.list(secret), other.list(secret)})
		}
		assertAnswer("s1", http.StatusUnauthorized)
		require.NoError(t, hub.AddKey(t.Context(), callback.NewKey("crm", "s1", callback.ScopeRead)))
		assertAnswer("s1", http.StatusOK)
		elsewhere := newFixture(t, callback.Options{Store: options.Store, Namespace: "staging"})
		assert.Equal(t, http.StatusUnauthorized, elsewhere.list("s1"))

		require.NoError(t, hub.RevokeKey(t.Context(), "crm"))
		assertAnswer("s1", http.StatusUnauthorized)
		require.NoError(t, hub.AddKey(t.Context(), callback.NewKey("crm", "s2", callback.ScopeRead)))
		assertAnswer("s2", http.StatusOK)
		assertAnswer("s1", http.StatusUnauthorized)

		require.NoError(t, hub.RevokeKey(t.Context(), "both"))
		assert.Equal(t, http.StatusUnauthorized, newFixture(t, options).list(apiKey), "after a restart")
		assert.ErrorContains(t, hub.RevokeKey(t.Context(), "typo"), `no key is named "typo"`)
		assert.ErrorContains(t, hub.AddKey(t.Context(), callback.NewKey("a", "")), "Key.Hash: the secret is empty")
	})
}
