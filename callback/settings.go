package callback

import (
	"context"
	"encoding/json"
	"fmt"
)

// The kinds of setting. They and the JSON of their values are part of the stored format.
const (
	keyKind     = "key"
	processKind = "process"
)

func saveSetting[T any](ctx context.Context, h *Hub, kind, name string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return h.store.SetSetting(ctx, h.namespace, kind, name, string(text))
}

func loadSettings[T any](ctx context.Context, h *Hub, kind string) (map[string]T, error) {
	texts, err := h.store.Settings(ctx, h.namespace, kind)
	if err != nil {
		return nil, err
	}
	values := make(map[string]T, len(texts))
	for name, text := range texts {
		var value T
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			return nil, fmt.Errorf("callback: stored %s %q: %w", kind, name, err)
		}
		values[name] = value
	}
	return values, nil
}
