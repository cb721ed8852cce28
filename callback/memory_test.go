package callback_test

import (
	"testing"

	"github.com/httptask/httptask/callback"
	"github.com/httptask/httptask/callback/storetest"
)

func TestTheMemoryStoreKeepsTheContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) callback.Store { return callback.NewMemoryStore() })
}
