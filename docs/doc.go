// Package docs holds the manual. Its tests run the code in these pages and in the README, load their task files, and
// follow their links.
package docs
