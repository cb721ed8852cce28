// Package storetest checks that a callback.Store keeps the contract on which a Hub relies.
//
//	func TestMyStore(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) callback.Store { return newEmptyStore(t) })
//	}
package storetest

import (
	"testing"

	"github.com/httptask/httptask/callback"
)

// Run runs the contract as subtests, one after another. newStore must give an empty store each time.
func Run(t *testing.T, newStore func(t *testing.T) callback.Store) {
	for _, rule := range []struct {
		name  string
		check func(suite)
	}{
		{"a record comes back as it was put", suite.roundTrip},
		{"Put wants the next version", suite.versions},
		{"of concurrent Puts one wins", suite.concurrentPuts},
		{"Find matches exactly", suite.find},
		{"Ended leaves out open and unknown ids", suite.ended},
		{"Due gives the earliest first", suite.due},
		{"Purge deletes only what is past its time", suite.purge},
		{"Count groups the open waits", suite.count},
		{"settings are replaced by name", suite.settings},
		{"of concurrent calls to two hubs one is accepted", suite.concurrentCalls},
		{"concurrent consumers get each ending once", suite.concurrentConsumers},
		{"Await sees a call to another hub", suite.awaitAcrossHubs},
	} {
		t.Run(rule.name, func(t *testing.T) { rule.check(suite{t, newStore(t)}) })
	}
}

type suite struct {
	t     *testing.T
	store callback.Store
}
