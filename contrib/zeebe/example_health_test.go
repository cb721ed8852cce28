package zeebe_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"

	"github.com/camunda/zeebe/clients/go/v8/pkg/zbc"

	"github.com/httptask/httptask/contrib/zeebe"
	"github.com/httptask/httptask/contrib/zeebe/internal/gatewaytest"
	"github.com/httptask/httptask/task"
)

func ExampleHealth() {
	gateway, err := gatewaytest.Start() // stands in for a broker
	if err != nil {
		log.Panic(err)
	}
	defer gateway.Close()
	exec, _ := task.NewExecutor(task.Options{})
	defer exec.Close()
	address, mux, logger := gateway.Address, http.NewServeMux(), slog.New(slog.DiscardHandler)
	ctx, stop := context.WithCancel(context.Background())

	client, err := zbc.NewClient(&zbc.ClientConfig{GatewayAddress: address, UsePlaintextConnection: true})
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()
	mux.Handle("GET /actuator/health", zeebe.Health(client))
	health := httptest.NewRecorder()
	go func() {
		defer stop()
		mux.ServeHTTP(health, httptest.NewRequest(http.MethodGet, "/actuator/health", nil))
	}()
	err = zeebe.Run(ctx, client, zeebe.Options{Executor: exec, Logger: logger}) // until ctx ends

	fmt.Println(health.Code, err)
	// Output: 200 <nil>
}
