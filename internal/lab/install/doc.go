// Package install tests that the modules can be fetched, built and run outside the checkout.
//
// Run it with -count=1: the test cache does not notice changes outside this module.
package install
