// Package limits tests that input far past each limit in docs/errors.md is refused, in a process whose memory and CPU
// time are capped. The caps are Linux's resource limits, so the tests run only there.
package limits
