// Package callbacks tests and measures the callback stores with real drivers and a real PostgreSQL server.
package callbacks
