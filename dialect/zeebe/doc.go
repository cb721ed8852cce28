// Package zeebe runs the tasks of the Zeebe HTTP worker: service tasks of the job type http, whose settings are task
// headers and variables.
//
// A [Handler] takes a job and gives the command to send to the broker. It needs no Zeebe client:
//
//	handler := zeebe.NewHandler(exec, configuration)
//	command := handler.Handle(ctx, zeebe.Job{Key: key, Retries: 3, Headers: headers, Variables: variables})
//
// [Load] reads the same tasks from a BPMN file, to check, print or run them without a broker.
//
// Task headers are templates, and are trusted. Process variables are data: a placeholder in one stays text. The
// variables of a [Configuration] are secrets.
package zeebe
