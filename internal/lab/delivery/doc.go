// Package delivery tests that a request which is not safe to repeat arrives at most once, and never when it is
// reported unsent.
package delivery
