// Package servers tests connections against real programs: oidc-provider, Vault, nginx and tinyproxy.
package servers
