package dialect_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/httptask/httptask/dialect"
	"github.com/httptask/httptask/internal/document"
	"github.com/httptask/httptask/task"
)

const (
	conductorTask = `{"taskReferenceName": "c", "type": "HTTP",
		"inputParameters": {"uri": "https://a.test/é", "body": {"z": 1.50, "modelType": "REST_TASK", "a": "${w.x}"}}}`
	ociTask = `{"modelType": "REST_TASK", "identifier": "O",
		"endpoint": {"exprString": "https://a.test/${P}"}, "parameters": [{"name": "P", "defaultValue": "007"}]}`
)

func onlySpec(t *testing.T, text string) task.Spec {
	t.Helper()
	definitions, err := dialect.Load([]byte(text))
	require.NoError(t, err)
	require.Len(t, definitions, 1)
	spec, err := definitions[0].Bind(nil)
	require.NoError(t, err)
	return spec
}

func TestADocumentIsRecognisedByItsContent(t *testing.T) {
	for text, id := range map[string]string{
		conductorTask:                        "c",
		`{"tasks": [` + conductorTask + `]}`: "c",
		`[{"tasks": []}, {"id": "w", "tasks": [` + conductorTask + `]}]`: "c",
		ociTask:                                  "O",
		`{"data": {"items": [` + ociTask + `]}}`: "O",
		"id: n\nrequest: {url: 'https://a.test/'}":                                                               "n",
		`[{"id": "n", "request": {"url": "https://a.test/", "body": [` + conductorTask + `, ` + ociTask + `]}}]`: "n",
	} {
		assert.Equal(t, id, onlySpec(t, text).ID, text)
	}
}

func TestADocumentWithNoTaskSaysWhatItLacks(t *testing.T) {
	for text, want := range map[string]string{
		`{"name": "left-pad", "version": "1.0.0"}`:  "no task definition",
		`{"id": 7, "a": 1, "b": 2, "c": 3, "d": 4}`: "no task definition",
		`[1, 2]`:     "no task definition",
		`just words`: "no task definition",
		`[]`:         "holds no task",
		`{"tasks": [{"taskReferenceName": "a", "type": "SIMPLE"}]}`: `no task whose type is "HTTP"`,
		`{"modelType": "SQL_TASK"}`:                                 `no object whose modelType is "REST_TASK"`,
	} {
		_, err := dialect.Load([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAMistypedTaskOfOursHasProblemsWithLines(t *testing.T) {
	exec, err := task.NewExecutor(task.Options{})
	require.NoError(t, err)
	for text, want := range map[string]string{
		"id: a\nreqest: {url: 'https://a.test/'}":                    `reqest (line 2): unknown key`,
		"id: a\nrequest:\n  url: https://a.test/\n  method: FETCH":   `request.method (line 4)`,
		"- {id: a, request: {url: x}}\n- {id: a, request: {url: x}}": `id (line 2): the task at line 1 has the id "a" too`,
	} {
		definitions, err := dialect.Load([]byte(text))
		require.NoError(t, err)
		_, err = dialect.Compile(exec, definitions[len(definitions)-1], nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnEmptyIdempotencyKeyIsAProblem(t *testing.T) {
	definitions, err := dialect.Load([]byte("id: pay\nrequest: {url: 'https://api.test'}\nidempotencyKey: ''"))
	require.NoError(t, err)
	_, err = definitions[0].Bind(nil)
	assert.ErrorContains(t, err, "idempotencyKey (line 3): the key is empty")
}

func TestOnlyAnotherSystemsFileMayRepeatAKey(t *testing.T) {
	assert.Equal(t, "c", onlySpec(t, `{"taskReferenceName": "first", `+conductorTask[1:]).ID)
	assert.Equal(t, "O", onlySpec(t, `{"identifier": "FIRST", `+ociTask[1:]).ID)
	_, err := dialect.Load([]byte(`{"id": "a", "id": "b", "request": {"url": "https://a.test/"}}`))
	assert.ErrorContains(t, err, "repeated")
}

func TestJSONLoadsAlikeHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{conductorTask, ociTask} {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for _, saved := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), wide} {
			assert.Equal(t, onlySpec(t, text), onlySpec(t, saved))
		}
	}
}

func TestAJSONTaskSurvivesBeingWrittenAsOurs(t *testing.T) {
	for _, text := range []string{conductorTask, ociTask} {
		source, err := document.Encode(onlySpec(t, text))
		require.NoError(t, err)
		imported, err := document.Encode(onlySpec(t, string(source.YAML())))
		require.NoError(t, err)
		assert.Equal(t, string(source.JSON()), string(imported.JSON()))
	}
}
