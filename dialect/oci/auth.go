package oci

import (
	"net/http"
	"time"

	"github.com/httptask/httptask/connection"
	"github.com/httptask/httptask/dialect/internal/jsondef"
)

// The connections that a task names when it asks for a resource principal.
const (
	WorkspaceConnection   = "oci-workspace"
	ApplicationConnection = "oci-application"
)

// Auth gives a connection's auth for a request signer of the OCI SDK, such as common.DefaultRequestSigner(provider).
// That signer covers Date and Content-Type but leaves setting them to the SDK's client, so Auth sets them.
func Auth(signer connection.Signer) connection.Auth { return connection.Signed(datedSigner{signer}) }

type datedSigner struct{ connection.Signer }

func (s datedSigner) Sign(r *http.Request) error {
	r.Header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	signsBody := r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch
	if signsBody && r.Header.Get("Content-Type") == "" {
		r.Header.Set("Content-Type", jsonType)
	}
	return s.Signer.Sign(r)
}

func (t *translator) connection() {
	auth := t.From("connection", jsondef.First(t.root.Get("authConfig"), t.root.Get("authDetails")))
	kind, source := auth.Get("modelType"), auth.Get("resourcePrincipalSource")
	switch kind.Word() {
	case "OCI_RESOURCE_AUTH_CONFIG", "RESOURCE_PRINCIPAL_AUTH_DETAILS":
	case "", "NO_AUTH_DETAILS":
		if source.Blank() {
			return
		}
	default:
		t.Problemf(kind, "%.60q is neither a resource principal nor NO_AUTH_DETAILS", kind.Text())
	}
	switch source.Word() {
	case "", "WORKSPACE":
		t.Spec.Connection = WorkspaceConnection
	case "APPLICATION":
		t.Spec.Connection = ApplicationConnection
	default:
		t.Problemf(source, "%.60q is not a source; write WORKSPACE or APPLICATION", source.Text())
	}
}
