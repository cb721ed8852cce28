package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/httptask/httptask/task"
)

// command times whole processes. Their allocations are not seen: those in the table are of starting them.
func (p *peers) command(directory string) []*work {
	binary := filepath.Join(directory, "httptask")
	build := sync.OnceValue(func() error {
		return exec.Command("go", "build", "-C", "../..", "-o", binary, "./cmd/httptask").Run()
	})
	files := 0
	file := func(content any) string {
		files++
		path := filepath.Join(directory, strconv.Itoa(files)+".json")
		return must(path, os.WriteFile(path, must(json.Marshal(content)), 0o600))
	}
	invoke := func(name string, args ...string) client {
		return named(name, func() error {
			if err := build(); err != nil {
				return err
			}
			return exec.Command(binary, args...).Run()
		})
	}
	c := p.call("rows", small)
	run := func(size int) client {
		spec := p.call("rows", size).spec()
		return invoke("run, reply of "+sizeName(size), "run", "--json", file(spec), "--vars", file(c.vars()))
	}
	check := func(count int) client {
		specs := make([]task.Spec, count)
		for i := range specs {
			specs[i] = c.fieldsSpec()
			specs[i].ID += strconv.Itoa(i)
		}
		return invoke(fmt.Sprintf("%d tasks", count), "check", file(specs))
	}
	return []*work{
		{name: "the command", callers: 1, clients: []client{invoke("--version", "--version"), run(small), run(mb)}},
		{name: "the command's check", callers: 1, clients: []client{check(100), check(1000).costsAtMost(12)}},
	}
}
