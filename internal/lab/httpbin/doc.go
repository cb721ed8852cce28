// Package httpbin tests tasks against go-httpbin, a server that this project did not write.
package httpbin
