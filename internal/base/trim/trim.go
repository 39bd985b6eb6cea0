package trim

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A mapping that has lost members ends with these. Their names are not UTF-8, so no server sends them.
const (
	// CutKey holds a digest of what was cut, by which two versions differ if that does.
	CutKey = "\xff"
	// AbsentKey lists the members that were asked for, and that the mapping never had.
	AbsentKey = "\xff\xff"
)

const cutMember = `"` + CutKey + `":`

// IsTrimmed reports whether JSON text has lost something, at any depth.
func IsTrimmed(text string) bool { return strings.Contains(text, cutMember) }

// Append appends what f keeps of valid JSON text.
func (f *Fields) Append(to []byte, text string) []byte {
	switch {
	case f.IsWhole() || text == "":
	case text[0] == '{':
		return f.appendMapping(to, text)
	case text[0] == '[':
		return f.appendList(to, text)
	}
	return append(to, text...)
}

func (f *Fields) appendList(to []byte, text string) []byte {
	each := cmp.Or(f.Each, nothing)
	to = append(to, '[')
	gjson.Parse(text).ForEach(func(_, item gjson.Result) bool {
		to = each.Append(separated(to), item.Raw)
		return true
	})
	return append(to, ']')
}

var seed = maphash.MakeSeed()

func (f *Fields) appendMapping(to []byte, text string) []byte {
	var digest uint64
	hasCut := f.Unseen
	present := make([]string, 0, 16)
	to = append(to, '{')
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		kept := f.member(key.Str)
		if kept == nil {
			// A sum does not depend on the order of the members.
			hasCut, digest = true, digest+maphash.Comparable(seed, [2]string{key.Raw, value.Raw})
			return true
		}
		if kept.Asked {
			present = append(present, key.Str)
		}
		to = append(append(separated(to), key.Raw...), ':')
		to = kept.Append(to, value.Raw)
		return true
	})
	if hasCut {
		to = append(separated(to), cutMember+`"`...)
		if !f.Unseen {
			to = strconv.AppendUint(to, digest, 36)
		}
		to = f.appendAbsent(append(to, '"'), present)
	}
	return append(to, '}')
}

func (f *Fields) appendAbsent(to []byte, present []string) []byte {
	var absent []string
	for name, kept := range f.Named {
		if kept.Asked && !slices.Contains(present, name) {
			absent = append(absent, name)
		}
	}
	if len(absent) == 0 {
		return to
	}
	slices.Sort(absent)
	to = append(to, `,"`+AbsentKey+`":[`...)
	for _, name := range absent {
		to = gjson.AppendJSONString(separated(to), name)
	}
	return append(to, ']')
}

// separated adds the comma that every member or item but the first needs.
func separated(text []byte) []byte {
	if last := text[len(text)-1]; last == '{' || last == '[' {
		return text
	}
	return append(text, ',')
}
