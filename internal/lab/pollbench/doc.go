// Package pollbench measures what waiting tasks cost, and a poll beside azcore's runtime.Poller.
//
//	go test ./pollbench -run '^$' -bench . -benchtime 1x
package pollbench
