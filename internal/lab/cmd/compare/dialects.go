package main

import (
	"context"
	"fmt"
	"html"

	"github.com/httptask/httptask/dialect"
	"github.com/httptask/httptask/dialect/zeebe"
	"github.com/httptask/httptask/task"
)

const (
	bpmnFile = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:flowable="http://flowable.org/bpmn"
		xmlns:zeebe="http://camunda.org/schema/zeebe/1.0"><process id="p">%s</process></definitions>`
	flowableTask = `<serviceTask id="order" flowable:type="http"><extensionElements>
		<flowable:field name="requestMethod" stringValue="POST"/>
		<flowable:field name="requestUrl" expression="%s"/>
		<flowable:field name="requestHeaders" expression="X-Trace: ${trace}"/>
		<flowable:field name="requestBody" expression="%s"/>
	</extensionElements></serviceTask>`
	zeebeTask = `<serviceTask id="order"><extensionElements><zeebe:taskDefinition type="http"/><zeebe:taskHeaders>
		<zeebe:header key="method" value="POST"/>
		<zeebe:header key="url" value="%s"/>
		<zeebe:header key="body" value="%s"/>
	</zeebe:taskHeaders></extensionElements></serviceTask>`
	conductorTask = `{"name": "order", "taskReferenceName": "order", "type": "HTTP", "inputParameters": {
		"uri": "%s", "headers": {"X-Trace": "${trace}"}, "body": {"sku": "${order.sku}", "count": "${order.count}"}}}`
	ociTask = `{"modelType": "REST_TASK", "identifier": "ORDER", "parameters": [{"key": "k", "name": "customer"}],
		"executeRestCallConfig": {"methodType": "POST", "configValues": {"configParamValues": {
			"requestURL": {"stringValue": "%s"}}}}}`
)

// dialects compares each system's task, bound for every run, with the same task as import prints it, compiled once.
func (p *peers) dialects() (works []*work) {
	c := p.call("rows", small)
	vars, address, body := c.vars(), c.base+c.path("${customer}"), `{"sku": "${order.sku}", "count": ${order.count}}`
	completed := func(res task.Result) bool { return res.Status == 200 && res.Variables != nil }
	for _, system := range [][2]string{
		{"Flowable", fmt.Sprintf(bpmnFile, fmt.Sprintf(flowableTask, address, html.EscapeString(body)))},
		{"Conductor", fmt.Sprintf(conductorTask, address)},
		{"OCI", fmt.Sprintf(ociTask, address)},
		{"Zeebe", fmt.Sprintf(bpmnFile, fmt.Sprintf(zeebeTask, address, html.EscapeString(body)))},
	} {
		definition := must(dialect.Load([]byte(system[1])))[0]
		works = append(works, &work{name: system[0] + ", 300 B", clients: []client{
			p.ours("imported and compiled", must(definition.Bind(vars)), vars, completed),
			named("bound for each run", func() error {
				compiled, err := dialect.Compile(p.exec, definition, vars)
				if err != nil {
					return err
				}
				res, err := p.exec.Execute(context.Background(), compiled, task.Input{Vars: vars})
				return check(err, completed(res))
			}).costsAtMost(1.2),
		}})
	}

	handler, last := zeebe.NewHandler(p.exec, nil), works[len(works)-1]
	job := zeebe.Job{Key: 1, ElementID: "order", Retries: 3, Variables: vars, Headers: map[string]string{
		"method": "POST", "url": address, "body": body,
	}}
	last.clients = append(last.clients, named("as a job", func() error {
		return check(nil, handler.Handle(context.Background(), job).Action == zeebe.Complete)
	}).costsAtMost(1.2))
	return works
}
