package connection_test

import (
	"context"
	"fmt"
	"log"

	"github.com/httptask/httptask/connection"
)

func ExampleNewRegistry() {
	registry, err := connection.NewRegistry(connection.Connection{
		Name: "shop",
		Host: "https://api.example.com/v1",
		Auth: connection.Auth{
			Type:         connection.AuthOAuth2,
			TokenURL:     "https://login.example.com/token",
			ClientID:     "shop",
			ClientSecret: connection.Env("SHOP_SECRET"),
			Scopes:       connection.List{"read", "write"},
		},
		RateLimit: "50/s",
	})
	if err != nil {
		log.Fatal(err)
	}
	_, err = registry.Resolve(context.Background(), "shpo")
	fmt.Println(err)
	// Output: not found (did you mean "shop"?)
}

func ExampleParse() {
	registry, err := connection.Parse([]byte(`
connections:
  - name: crm
    host: https://crm.test
    auth: {type: bearer, token: hunter2}
`))
	if err != nil {
		log.Fatal(err)
	}
	crm, _ := registry.Resolve(context.Background(), "crm")
	fmt.Println(crm)
	// Output: {"name":"crm","host":"https://crm.test","auth":{"type":"bearer","token":"*****"}}
}

func ExampleGuard_Check() {
	fmt.Println(connection.Guard{}.Check("10.0.0.7"))
	fmt.Println(connection.Guard{DenyPrivate: true}.Check("10.0.0.7"))
	// Output:
	// <nil>
	// 10.0.0.7 is a private address, which the engine's guard refuses
}
