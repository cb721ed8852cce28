package task

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
)

// payload is a request body: bytes, with files to stream at places among them.
type payload struct {
	data    []byte
	files   []placedFile
	binary  bool
	charset string // of data, if it is not UTF-8
	text    []byte // data as UTF-8, if it has a charset
}

type placedFile struct {
	File
	at int // in data
}

// addFile puts a file after the data so far. It is opened once now, so that a request is not begun in vain.
func (p *payload) addFile(file File) error {
	content, err := file.Open()
	if err != nil {
		return fmt.Errorf("the file cannot be opened: %w", err)
	}
	p.files, p.binary = append(p.files, placedFile{file, len(p.data)}), true
	return content.Close()
}

// size is -1 if it is not known.
func (p *payload) size() int64 {
	size := int64(len(p.data))
	for _, file := range p.files {
		if file.Size <= 0 && !file.isEmpty {
			return -1
		}
		size += file.Size
	}
	return size
}

// attach makes the payload req's body.
func (p *payload) attach(req *http.Request) {
	if req.ContentLength = p.size(); req.ContentLength != 0 {
		data, files := p.data, p.files // middleware may keep req, and by then p is another task's
		req.Body = openBody(data, files)
		req.GetBody = func() (io.ReadCloser, error) { return openBody(data, files), nil }
	}
}

func openBody(data []byte, files []placedFile) io.ReadCloser {
	if files == nil {
		// net/http knows this pair of types to be in memory, and sends it in one packet with the headers.
		return io.NopCloser(bytes.NewReader(data))
	}
	stream, readers, from := &fileStream{}, []io.Reader{}, 0
	for _, file := range files {
		readers = append(readers, bytes.NewReader(data[from:file.at]), &fileReader{file: file.File, stream: stream})
		from = file.at
	}
	stream.Reader = io.MultiReader(append(readers, bytes.NewReader(data[from:]))...)
	return stream
}

// fileStream is a body with files in it. The transport may close it while another goroutine reads.
type fileStream struct {
	io.Reader
	mu     sync.Mutex
	open   io.Closer // the file that is being read
	closed bool
}

func (s *fileStream) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.hold(nil)
	return nil
}

// hold closes the file before, and keeps this one open unless the stream is closed.
func (s *fileStream) hold(file io.Closer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open != nil {
		_ = s.open.Close()
	}
	if s.open = file; s.closed && file != nil {
		_ = file.Close()
		s.open = nil
	}
}

// fileReader opens its file at the first read, and fails if the file's size has changed.
type fileReader struct {
	file    File
	stream  *fileStream
	content io.Reader
	read    int64
}

func (r *fileReader) Read(p []byte) (int, error) {
	if r.content == nil {
		content, err := r.file.Open()
		if err != nil {
			return 0, err
		}
		r.content = content
		r.stream.hold(content)
	}
	n, err := r.content.Read(p)
	r.read += int64(n)
	sized := r.file.Size > 0 || r.file.isEmpty
	if sized && r.read == r.file.Size && err == nil {
		// The last bytes are held back until the end is seen, or a server would take a file that grew as whole.
		extra, extraErr := io.CopyN(io.Discard, r.content, 1)
		r.read, err = r.read+extra, extraErr
	}
	if sized && (r.read > r.file.Size || r.read < r.file.Size && errors.Is(err, io.EOF)) {
		return 0, fmt.Errorf("the file %s does not have the size that was given for it", r.file.Name)
	}
	return n, err
}
