package k8sobj

import (
	"strconv"

	"github.com/tidwall/gjson"
)

// firstItem is the step of a path that enters a list.
const firstItem = "0"

// A node is JSON under construction. It stays text until a path leads into it.
// The zero value is an empty mapping.
type node struct {
	key         string
	raw         string // "" once the members are linked from first
	list        bool
	first, next *node
}

func (n *node) open() {
	if n.raw == "" {
		return
	}
	parsed, link, i := gjson.Parse(n.raw), &n.first, 0
	n.raw, n.list = "", parsed.IsArray()
	parsed.ForEach(func(key, value gjson.Result) bool {
		if n.list {
			key.Str = strconv.Itoa(i)
		}
		*link = &node{key: key.Str, raw: value.Raw}
		link, i = &(*link).next, i+1
		return true
	})
}

// link returns the pointer that leads to a member, or the nil one at the end.
func (n *node) link(key string) **node {
	n.open()
	link := &n.first
	for *link != nil && (*link).key != key {
		link = &(*link).next
	}
	return link
}

// find returns the node at path, or nil. A nil node has no members.
func (n *node) find(path ...string) *node {
	for _, key := range path {
		if n == nil {
			break
		}
		n = *n.link(key)
	}
	return n
}

// ensure returns the node at path, adding what is missing.
func (n *node) ensure(path ...string) *node {
	for _, key := range path {
		link := n.link(key)
		if *link == nil {
			*link = &node{key: key}
		}
		n = *link
	}
	return n
}

// members yields the members of a mapping or a list, in order.
func (n *node) members(yield func(*node) bool) {
	if n == nil {
		return
	}
	n.open()
	for member := n.first; member != nil && yield(member); {
		member = member.next
	}
}

func (n *node) empty() bool {
	for range n.members {
		return false
	}
	return true
}

func (n *node) set(raw string) { n.raw, n.first = raw, nil }

// fill sets a member unless it is there.
func (n *node) fill(key, raw string) {
	if link := n.link(key); *link == nil {
		*link = &node{key: key, raw: raw}
	}
}

func (n *node) remove(keys ...string) {
	if n == nil {
		return
	}
	for _, key := range keys {
		if link := n.link(key); *link != nil {
			*link = (*link).next
		}
	}
}

// text returns the string that n holds, or "".
func (n *node) text() string {
	if n == nil {
		return ""
	}
	return gjson.Parse(n.raw).Str
}

func (n *node) json() string {
	if n.raw != "" {
		return n.raw
	}
	return string(n.appendJSON(nil))
}

func (n *node) appendJSON(text []byte) []byte {
	if n.raw != "" {
		return append(text, n.raw...)
	}
	brackets := "{}"
	if n.list {
		brackets = "[]"
	}
	text = append(text, brackets[0])
	for member := n.first; member != nil; member = member.next {
		if member != n.first {
			text = append(text, ',')
		}
		if !n.list {
			text = append(gjson.AppendJSONString(text, member.key), ':')
		}
		text = member.appendJSON(text)
	}
	return append(text, brackets[1])
}

func quote(text string) string { return string(gjson.AppendJSONString(make([]byte, 0, 64), text)) }
