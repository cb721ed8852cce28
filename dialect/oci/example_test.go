package oci_test

import (
	"fmt"
	"log"

	"github.com/httptask/httptask/dialect/oci"
)

func ExampleLoad() {
	tasks, err := oci.Load([]byte(`{
		"modelType": "REST_TASK", "identifier": "LIST_FILES",
		"parameters": [{"name": "BUCKET", "defaultValue": "inbox"}],
		"authConfig": {"modelType": "OCI_RESOURCE_AUTH_CONFIG", "resourcePrincipalSource": "WORKSPACE"},
		"executeRestCallConfig": {"methodType": "GET", "configValues": {"configParamValues": {
			"requestURL": {"stringValue": "https://storage.example.com/files?bucket=${BUCKET}"}
		}}}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	spec, err := tasks[0].Bind(nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(spec.Connection, spec.Request.URL, spec.Defaults)
	// Output: oci-workspace https://storage.example.com/files?bucket=${BUCKET} map[BUCKET:inbox]
}
