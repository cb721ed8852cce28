package dialect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/httptask/httptask/dialect"
	"github.com/httptask/httptask/dialect/collibra"
	"github.com/httptask/httptask/task"
)

var _ dialect.Definition = (*collibra.Task)(nil)

func bpmnWith(tasks string) string {
	return `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:f="http://flowable.org/bpmn" ` +
		`xmlns:z="http://camunda.org/schema/zeebe/1.0"><process id="p">` + tasks + `</process></definitions>`
}

const tasksOfTwoEngines = `
<serviceTask id="job"><extensionElements><z:taskDefinition type="http"/></extensionElements></serviceTask>
<serviceTask id="call" f:type="http"><extensionElements>
  <f:field name="requestMethod" stringValue="FETCH"/><f:field name="requestUrl" stringValue="https://api.test"/>
</extensionElements></serviceTask>`

func TestBPMNIsKnownByItsContent(t *testing.T) {
	for _, charset := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	} {
		data, err := charset.NewEncoder().Bytes([]byte("\r\n" + bpmnWith(tasksOfTwoEngines)))
		require.NoError(t, err)
		found, err := dialect.Load(data)
		require.NoError(t, err)
		require.Len(t, found, 2)
		assert.Equal(t, []string{"job", "call"}, []string{found[0].ID(), found[1].ID()})
	}
}

func TestXMLWithNoHTTPTaskSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		bpmnWith(`<serviceTask id="mail" f:type="mail"/>`): "the BPMN file has no HTTP task",
		"<!DOCTYPE html>\n<html></html>":                   "line 2: this XML is not BPMN 2.0: its root is <html>",
		bpmnWith("\n<task>"):                               "line 2: the XML is not well formed",
	} {
		_, err := dialect.Load([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestCompileNamesTheElementAndLineOfAProblem(t *testing.T) {
	exec, err := task.NewExecutor(task.Options{})
	require.NoError(t, err)
	found, err := dialect.Load([]byte(bpmnWith(tasksOfTwoEngines)))
	require.NoError(t, err)

	_, err = dialect.Compile(exec, found[1], nil)

	assert.ErrorIs(t, err, task.ErrInvalid)
	assert.ErrorContains(t, err, `requestMethod (line 4): "FETCH" is not a method`)
}
