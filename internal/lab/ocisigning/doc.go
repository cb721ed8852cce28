// Package ocisigning tests OCI REST tasks with the request signer of the OCI Go SDK.
package ocisigning
