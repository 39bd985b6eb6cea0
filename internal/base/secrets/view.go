package secrets

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// A view is a message with encodings undone. A server that refuses a request often
// repeats it, so a value comes back as it was sent: in JSON, a form or a Basic header.
type view struct {
	text string
	// origins has, for each byte of the text, what it was decoded from. It is nil for the message itself.
	origins []span
}

// An encoding finds its pieces in a text, and decodes one. A piece that is not valid gives "".
type encoding struct {
	piece  *regexp.Regexp
	decode func(string) string
}

var encodings = []encoding{
	{regexp.MustCompile(`\\u[dD][89abAB]\w\w\\u\w{4}|\\(?:x\w\w|u\w{4}|U\w{8}|.)`), decodeBackslash},
	{regexp.MustCompile(`%\w\w`), decodePercent},
	{regexp.MustCompile(`%\w\w|\+`), decodePercent}, // in a form, + is a space
	{regexp.MustCompile(`&#?\w+;`), html.UnescapeString},
	{regexp.MustCompile(`[A-Za-z0-9+/]{8,}=*`), decodeBase64},
}

// deepestNesting allows for a request's JSON inside the JSON of a reply.
const deepestNesting = 2

// viewsOf returns the message, and each other text that it decodes to.
func viewsOf(message string) []view {
	views, seen := []view{{text: message}}, map[string]bool{message: true}
	undone := 0
	for range deepestNesting {
		outer := views[undone:]
		undone = len(views)
		for _, v := range outer {
			for _, e := range encodings {
				if inner := v.undo(e); !seen[inner.text] {
					views, seen[inner.text] = append(views, inner), true
				}
			}
		}
	}
	return views
}

func (v view) undo(e encoding) view {
	pieces := e.piece.FindAllStringIndex(v.text, -1)
	if len(pieces) == 0 {
		return v
	}
	var text strings.Builder
	origins := make([]span, 0, len(v.text))
	next := 0
	copyUpTo := func(end int) {
		text.WriteString(v.text[next:end])
		for ; next < end; next++ {
			origins = append(origins, v.inMessage(span{next, next + 1}))
		}
	}
	for _, at := range pieces {
		if decoded := e.decode(v.text[at[0]:at[1]]); decoded != "" {
			copyUpTo(at[0])
			text.WriteString(decoded)
			for range len(decoded) {
				origins = append(origins, v.inMessage(span{at[0], at[1]}))
			}
			next = at[1]
		}
	}
	copyUpTo(len(v.text))
	return view{text.String(), origins}
}

// inMessage returns where a part of the view, which must not be empty, stands in the message.
func (v view) inMessage(part span) span {
	if v.origins == nil {
		return part
	}
	return span{v.origins[part.from].from, v.origins[part.to-1].to}
}

// decodeBackslash reads the escapes of Go and Starlark, and those of JSON.
func decodeBackslash(piece string) string {
	text, err := strconv.Unquote(`"` + piece + `"`)
	if err != nil && json.Unmarshal([]byte(`"`+piece+`"`), &text) != nil {
		return ""
	}
	return text
}

func decodePercent(piece string) string {
	text, _ := url.QueryUnescape(piece) // "" if it is not valid
	return text
}

func decodeBase64(piece string) string {
	data, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(piece, "=")) // of one that was cut, its start will do
	return string(data)
}
