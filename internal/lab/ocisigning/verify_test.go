package ocisigning_test

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/httptask/httptask/task/tasktest"
)

var signatureField = regexp.MustCompile(`(\w+)="([^"]*)"`)

// verify checks a request as it arrived against version 1 of OCI's request signatures, without the SDK's help.
func verify(r tasktest.Request, key *rsa.PublicKey) error {
	fields := map[string]string{}
	for _, match := range signatureField.FindAllStringSubmatch(r.Header.Get("Authorization"), -1) {
		fields[match[1]] = match[2]
	}
	if fields["keyId"] != keyID || fields["algorithm"] != "rsa-sha256" {
		return errors.New("the key or the algorithm is unknown")
	}
	if _, err := http.ParseTime(r.Header.Get("Date")); err != nil {
		return fmt.Errorf("date: %w", err)
	}
	required := []string{"date", "(request-target)", "host"}
	if r.Method == http.MethodPost || r.Method == http.MethodPut {
		required = append(required, "content-length", "content-type", "x-content-sha256")
		sum := sha256.Sum256([]byte(r.Body))
		if r.Header.Get("X-Content-Sha256") != base64.StdEncoding.EncodeToString(sum[:]) {
			return errors.New("the body's digest is wrong")
		}
	}
	signed := strings.Fields(fields["headers"])
	values := map[string]string{"(request-target)": strings.ToLower(r.Method) + " " + r.Target, "host": r.Host}
	for _, name := range required {
		if values[name] == "" {
			values[name] = r.Header.Get(name)
		}
		if values[name] == "" || !slices.Contains(signed, name) {
			return fmt.Errorf("%s is missing, or is not signed", name)
		}
	}
	for i, name := range signed {
		signed[i] = name + ": " + values[name]
	}
	signature, err := base64.StdEncoding.DecodeString(fields["signature"])
	if err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(strings.Join(signed, "\n")))
	return rsa.VerifyPKCS1v15(key, crypto.SHA256, sum[:], signature)
}
