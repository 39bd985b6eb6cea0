// Package secrets remembers the secret values that a script has been given, and takes them out of errors.
//
// Errors are published in logs, events and conditions, and the interpreter or a server puts
// whatever it has choked on into them. A script can keep a value for later, so there is one
// memory for the whole process.
package secrets

import (
	"container/list"
	"slices"
	"sync"

	"kite/internal/base/clip"
)

// memoryLimit bounds the text that is kept. What was noted longest ago goes first.
const memoryLimit = 8 << 20

// A Memory holds sources of secret values. The zero value is ready for use.
type Memory struct {
	// mu guards the rest.
	mu sync.Mutex
	// recent holds each [*source], the last noted first.
	recent list.List
	byID   map[string]*list.Element
	size   int
}

type source struct {
	id     string
	size   int
	values func() []string
	// public says that the values are no secret, even if a Secret has them too.
	public bool
}

var process Memory

// Note is [Memory.Note] for the process.
func Note(id string, size int, values func() []string) { process.Note(id, size, values) }

// NoteValue remembers one value, such as a key that was just made.
func NoteValue(value string) { Note(value, len(value), func() []string { return []string{value} }) }

// Disclose is [Memory.Disclose] for the process.
func Disclose(text string) { process.Disclose(text) }

// Hide is [Memory.Hide] for the process.
func Hide(message string, public ...string) string { return process.Hide(message, public...) }

// Note remembers a source, which keeps size bytes alive. A source with the same id has the same
// values. They are asked for only when there is an error.
func (m *Memory) Note(id string, size int, values func() []string) {
	m.add(&source{id: id, size: size, values: sync.OnceValue(values)})
}

// Disclose says that errors may show a text, such as the address in a kubeconfig.
func (m *Memory) Disclose(text string) {
	m.add(&source{id: "public " + text, size: len(text), values: func() []string { return []string{text} }, public: true})
}

func (m *Memory) add(added *source) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.byID[added.id]; known != nil {
		m.recent.MoveToFront(known)
		return
	}
	if m.byID == nil {
		m.byID = map[string]*list.Element{}
	}
	const overhead = 256
	added.size += overhead
	m.byID[added.id] = m.recent.PushFront(added)
	for m.size += added.size; m.size > memoryLimit && m.recent.Len() > 1; {
		oldest := m.recent.Remove(m.recent.Back()).(*source)
		delete(m.byID, oldest.id)
		m.size -= oldest.size
	}
}

// Hide returns a message with *** in place of each value, and of each part of one.
// It leaves the public texts as they are, even if a Secret has them too. It may cut a very long message short.
func (m *Memory) Hide(message string, public ...string) string {
	m.mu.Lock()
	sources := make([]*source, 0, m.recent.Len())
	for e := m.recent.Front(); e != nil; e = e.Next() {
		sources = append(sources, e.Value.(*source))
	}
	m.mu.Unlock()
	if len(sources) == 0 {
		return message
	}
	c := newCensor(clip.Text(message))
	for _, s := range sources {
		if s.public {
			public = slices.Concat(public, s.values())
			continue
		}
		for _, value := range s.values() {
			c.hide(value)
		}
	}
	for _, text := range public {
		c.spare(text)
	}
	c.spareShortNames()
	c.showSpared()
	return c.String()
}
