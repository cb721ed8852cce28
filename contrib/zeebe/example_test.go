package zeebe_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/camunda/zeebe/clients/go/v8/pkg/zbc"

	"github.com/httptask/httptask/contrib/zeebe"
	"github.com/httptask/httptask/contrib/zeebe/internal/gatewaytest"
)

func ExampleRun() {
	// These stand in for an API, and for a broker with one job.
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"order": %s, "state": "shipped"}`, r.FormValue("id"))
	}))
	defer api.Close()
	gateway, err := gatewaytest.Start()
	if err != nil {
		log.Panic(err)
	}
	defer gateway.Close()
	key := gateway.Add(gatewaytest.Job{Headers: `{"url": "` + api.URL + `?id={{id}}"}`, Variables: `{"id": 7}`})
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		fmt.Println(gateway.Await(key, gatewaytest.Ended).Result)
		stop()
	}()

	client, err := zbc.NewClient(&zbc.ClientConfig{GatewayAddress: gateway.Address, UsePlaintextConnection: true})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()
	if err := zeebe.Run(ctx, client, zeebe.Options{}); err != nil {
		log.Panic(err)
	}
	// Output: {"body":{"order":7,"state":"shipped"},"statusCode":200}
}
