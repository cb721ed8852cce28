package dialect

import "github.com/httptask/httptask/internal/document"

// loadDocument finds the tasks in a YAML or JSON file.
func loadDocument(data []byte) ([]Definition, error) {
	root, err := document.Parse(data)
	if err != nil {
		return nil, err
	}
	return loadNative(root)
}
