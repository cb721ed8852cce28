package callback

import (
	"container/heap"
	"time"
)

// timeline is the memory store's index of ids by time.
type timeline struct {
	byID map[string]*moment
	heap momentHeap
}

// timelines holds a timeline for each namespace.
type timelines map[string]*timeline

func (t timelines) of(namespace string) *timeline {
	if t[namespace] == nil {
		t[namespace] = &timeline{byID: map[string]*moment{}}
	}
	return t[namespace]
}

// set moves id to a time. The zero time removes it.
func (t *timeline) set(id string, at time.Time) {
	switch m := t.byID[id]; {
	case m == nil && !at.IsZero():
		t.byID[id] = &moment{id: id, at: at.UnixMicro()}
		heap.Push(&t.heap, t.byID[id])
	case m != nil && at.IsZero():
		heap.Remove(&t.heap, m.index)
		delete(t.byID, id)
	case m != nil:
		m.at = at.UnixMicro()
		heap.Fix(&t.heap, m.index)
	}
}

// until gives up to limit ids whose time is not after now, earliest first.
func (t *timeline) until(now time.Time, limit int) []string {
	var ids []string
	for len(ids) < limit && len(t.heap) > 0 && t.heap[0].at <= now.UnixMicro() {
		ids = append(ids, heap.Pop(&t.heap).(*moment).id)
	}
	for _, id := range ids {
		heap.Push(&t.heap, t.byID[id])
	}
	return ids
}

type moment struct {
	id    string
	at    int64
	index int
}

type momentHeap []*moment

func (h momentHeap) Len() int           { return len(h) }
func (h momentHeap) Less(i, j int) bool { return h[i].at < h[j].at }

func (h momentHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *momentHeap) Push(x any) {
	m := x.(*moment)
	m.index = len(*h)
	*h = append(*h, m)
}

func (h *momentHeap) Pop() any {
	last := len(*h) - 1
	m := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return m
}
