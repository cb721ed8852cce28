// Package temporal tests the Temporal adapter on a real server.
package temporal
