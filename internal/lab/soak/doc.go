// Package soak runs many tasks against a server that misbehaves, and checks that each ends as it should and that
// nothing is left behind. The default run is short; for a long one:
//
//	go test ./soak -v -timeout 0 -soak.tasks=1000000
package soak
