package task_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/httptask/httptask/task"
	"github.com/httptask/httptask/task/tasktest"
)

func onDisk(t *testing.T, name, content string) task.File {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	f, err := task.FileAt(path)
	require.NoError(t, err)
	return f
}

// counted is content that knows how many of its readers are open.
type counted struct {
	text string
	open atomic.Int32
}

type countedReader struct {
	io.Reader
	of *counted
}

func (c *counted) Open() (io.ReadCloser, error) {
	c.open.Add(1)
	return countedReader{strings.NewReader(c.text), c}, nil
}

func (r countedReader) Close() error { r.of.open.Add(-1); return nil }

func TestAFileIsSentWholeOnEveryAttempt(t *testing.T) {
	content := &counted{text: strings.Repeat("\x00\xFF", 50_000)}
	for name, tt := range map[string]struct {
		value  any
		length string
	}{
		"on disk":         {onDisk(t, "a.bin", content.text), "100000"},
		"of a known size": {&task.File{Size: 100_000, Content: content.Open}, "100000"},
		"of any size":     {task.File{Content: content.Open}, ""},
		"anything opened": {content, ""},
		"bytes":           {[]byte(content.text), "100000"},
	} {
		timed(t, name, func(t *testing.T) {
			s := newShop(t, tasktest.Drop(), redirect(307, "/b"), ok)
			completed(t, s.run(send("PUT", home, "${f}"), vars{"f": tt.value}))

			require.Len(t, s.Requests(), 3)
			for _, r := range s.Requests() {
				assert.Equal(t, content.text, r.Body)
				assert.Equal(t, tt.length, r.Header.Get("Content-Length"))
			}
			synctest.Wait()
			assert.Zero(t, content.open.Load())
		})
	}
}

func TestAnEmptyFileHasALengthOfZero(t *testing.T) {
	s := newShop(t, ok)
	completed(t, s.run(send("PUT", home, "${f}"), vars{"f": onDisk(t, "empty", "")}))
	assert.Equal(t, "0", s.Last().Header.Get("Content-Length"))
}

func TestAFileThatCannotBeOpenedSendsNothing(t *testing.T) {
	gone := func() (io.ReadCloser, error) { return nil, os.ErrNotExist }
	for _, f := range []any{task.File{Content: gone}, task.File{}, (*task.File)(nil)} {
		failed(t, newShop(t).run(send("PUT", home, "${f}"), vars{"f": f}), task.ErrRender)
	}
	_, err := task.FileAt(t.TempDir())
	assert.ErrorContains(t, err, "not a regular file")
}

func TestAFileOfAnotherSizeNeverArrivesAsWhole(t *testing.T) {
	for _, size := range []int64{3, 5} {
		// The API has no script, so a request that arrives whole fails the test.
		f := task.File{Name: "a.txt", Size: size, Content: (&counted{text: "four"}).Open}
		failed(t, newShop(t).run(send("POST", home, "${f}"), vars{"f": f}), task.ErrSend)
	}
}

func partsOf(t *testing.T, r tasktest.Request) (mediaType string, parts [][4]string) {
	mediaType, params, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	require.NoError(t, err)
	for reader := multipart.NewReader(strings.NewReader(r.Body), params["boundary"]); ; {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return mediaType, parts
		}
		require.NoError(t, err)
		content, err := io.ReadAll(part)
		require.NoError(t, err)
		parts = append(parts, [4]string{part.FormName(), part.FileName(), part.Header.Get("Content-Type"), string(content)})
	}
}

func TestMultipart(t *testing.T) {
	s, report := newShop(t, ok), onDisk(t, "report.pdf", "%PDF")
	completed(t, s.run(file(t, `request: {method: POST, multipart: [
		{name: 'a "b"', value: "${text}"},
		{name: empty, value: ""},
		{name: gone, value: "${gone ?? omit}"},
		{name: meta, value: '{"t": "${name}"}', type: application/json},
		{name: file, value: "${file}"},
		{name: file, value: "${pointer}", type: application/pdf},
		{name: bytes, value: "${bytes}", filename: "${name}"}]}`),
		vars{"text": awkward, "name": `ü "1".bin`, "file": report, "pointer": &report, "bytes": []byte{0, 0xFF}}))

	mediaType, parts := partsOf(t, s.Last())
	assert.Equal(t, "multipart/form-data", mediaType)
	assert.Equal(t, [][4]string{
		{`a "b"`, "", "", awkward},
		{"empty", "", "", ""},
		{"meta", "", "application/json", `{"t": "ü \"1\".bin"}`},
		{"file", "report.pdf", "application/octet-stream", "%PDF"},
		{"file", "report.pdf", "application/pdf", "%PDF"},
		{"bytes", `ü "1".bin`, "application/octet-stream", "\x00\xFF"},
	}, parts)
	assert.Equal(t, fmt.Sprint(len(s.Last().Body)), s.Last().Header.Get("Content-Length"))
}

func TestATypedMultipartTypeGetsTheRealBoundary(t *testing.T) {
	for typed, want := range map[string]string{
		"multipart/related; boundary=x": "multipart/related", "application/json": "multipart/form-data",
	} {
		s := newShop(t, ok)
		completed(t, s.run(file(t, `request: {method: POST, headers: {Content-Type: "${typed}"},
			multipart: [{name: a, value: b}]}`), vars{"typed": typed}))
		mediaType, parts := partsOf(t, s.Last())
		assert.Equal(t, []any{want, [][4]string{{"a", "", "", "b"}}}, []any{mediaType, parts})
	}
}

func TestAValueCannotAddAHeaderToAPart(t *testing.T) {
	const hostile = "a\r\nX-Role: admin"
	for _, part := range []string{`value: v, filename: "${v}"`, `value: v, type: "${v}"`, `value: "${f}"`} {
		spec := file(t, `request: {method: POST, multipart: [{name: a, `+part+`}]}`)
		f := task.File{Name: hostile, Content: new(counted).Open}
		failed(t, newShop(t).run(spec, vars{"v": hostile, "f": f}), task.ErrRender)
	}
}

func TestDownloads(t *testing.T) {
	large := strings.Repeat("x", int(10*task.MiB)+1)
	for _, tt := range []struct {
		name, task string
		script     replies
		want       string
	}{
		{"have no cap", ``, replies{tasktest.JSON(200, large)}, large},
		{"even with a business error", `error: {code: response.body.code}`, replies{tasktest.JSON(200, large)}, large},
		{"are decompressed", ``, replies{gzipped(200, "[1]")}, "[1]"},
		{"hold only the last response", `retry: {statuses: 503}`,
			replies{tasktest.Text(503, "busy"), tasktest.Text(302, "moved").Header("Location", "/b"), gzipped(200, "[1]")},
			"[1]"},
		{"can be read by a condition", `success: "response.body[0] == 1"`, replies{tasktest.JSON(200, "[1]")}, "[1]"},
		{"join pages", byURL, replies{page(`[1]`, `"/2"`), page(`[2]`, `null`)}, "[1,2]"},
	} {
		timed(t, tt.name, func(t *testing.T) {
			var out bytes.Buffer
			res := newShop(t, tt.script...).runIn(t.Context(), file(t, tt.task), task.Input{Output: &out})

			assert.Equal(t, vars{"tResponseBody": vars{
				"size": len(tt.want), "type": "application/json", "sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(tt.want))),
			}}, completed(t, res))
			assert.Equal(t, sha256.Sum256([]byte(tt.want)), sha256.Sum256(out.Bytes()))
		})
	}
}

func TestADownloadThatFails(t *testing.T) {
	const soldOut = `{"code": "E1"}`
	for _, tt := range []struct {
		task            string
		reply           tasktest.Reply
		ending, written string
	}{
		{`error: {code: response.body.code}`, tasktest.JSON(400, soldOut), "handled E1", ""},
		{`error: {code: response.body.code}, success: "false"`, tasktest.JSON(200, soldOut), "handled E1", ""},
		{`name: never starts over`, tasktest.Text(200, "halves").DropMidBody(), "failed send retryable", "hal"},
		{`maxResponseSize: 3`, tasktest.Text(200, "halves"), "failed too_large", "halv"},
	} {
		var out bytes.Buffer
		res := newShop(t, tt.reply).runIn(t.Context(), file(t, tt.task), task.Input{Output: &out})
		assert.Equal(t, []any{tt.ending, tt.written, 1}, []any{ending(res), out.String(), res.Attempts}, tt.task)
	}
}

func TestAWriterThatFailsFailsTheTask(t *testing.T) {
	_, closed := io.Pipe()
	closed.Close()
	res := newShop(t, tasktest.Text(200, "a")).runIn(t.Context(), get(home), task.Input{Output: closed})
	assert.ErrorIs(t, failed(t, res, task.ErrResult).Cause, io.ErrClosedPipe)
}
