// Callback waits for someone to approve an order, and prints the curl line that does it.
//
//	cd examples/callback && go run .
//
// The wait is kept in SQLite: stop the program and start it again, and the order is still waiting.
package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	_ "modernc.org/sqlite"

	"github.com/httptask/httptask/callback"
	"github.com/httptask/httptask/callback/sqlstore"
	"github.com/httptask/httptask/task"
)

var approval = task.Spec{
	ID: "approve",
	Callback: &task.Callback{
		Trigger: "approval",
		Timeout: 72 * time.Hour,
		Inputs:  map[string]task.InputType{"approved": "boolean", "comment": "optional string"},
	},
	Success: "response.body.approved",
	Error:   task.BusinessError{Code: "'REJECTED'", Message: "response.body.comment"},
}

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "address at which to take calls")
	file := flag.String("db", "approvals.db", "SQLite file")
	order := flag.Int("order", 1, "number of the order to approve")
	flag.Parse()
	if err := run(context.Background(), *addr, *file, *order, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, addr, file string, order int, out io.Writer) error {
	db, err := sql.Open("sqlite", file+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)")
	if err != nil {
		return err
	}
	defer db.Close()
	store, err := sqlstore.NewSQLite(ctx, db)
	if err != nil {
		return err
	}

	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	baseURL, secret := "http://"+listener.Addr().String(), rand.Text()
	hub, err := callback.NewHub(callback.Options{
		BaseURL: baseURL,
		Store:   store,
		Keys:    []callback.Key{callback.NewKey("approver", secret, callback.ScopeExecute)},
	})
	if err != nil {
		return err
	}
	server := &http.Server{Handler: hub, ReadTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	// Shutdown lets the caller have its 202 before the program ends.
	defer func() { _ = server.Shutdown(ctx) }()

	e, err := newEngine(ctx, db, hub)
	if err != nil {
		return err
	}
	execution := fmt.Sprint("order-", order)
	outcome, err := e.start(ctx, execution)
	if err == nil && outcome == "" {
		fmt.Fprintf(out, "%s is waiting. To approve it:\ncurl %s/triggers/approval -H 'X-Api-Key: %s' -d '%s'\n",
			execution, baseURL, secret, `{"executionId": "`+execution+`", "inputs": {"approved": true}}`)
		outcome, err = e.workUntilEnd(ctx, execution)
	}
	if err == nil {
		fmt.Fprintln(out, execution, outcome)
	}
	return err
}
