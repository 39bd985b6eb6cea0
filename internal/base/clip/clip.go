// Package clip bounds the text that kite logs or shows as an error.
package clip

import (
	"fmt"
	"io"
	"log/slog"
	"unicode/utf8"
)

// Limit is the most bytes that [Text] returns.
const Limit = 16 << 10

// Text returns a text within [Limit] as it is. Of a longer one it keeps the head, and says how much was cut.
func Text(text string) string {
	if len(text) <= Limit {
		return text
	}
	const roomForNote = 64
	end := Limit - roomForNote
	for end > Limit-roomForNote-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s... (%d more bytes cut)", text[:end], len(text)-end)
}

// Handler returns a text or JSON log handler that passes each message and value through [Text].
func Handler(w io.Writer, asJSON bool, level slog.Level) slog.Handler {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: attr}
	if asJSON {
		return slog.NewJSONHandler(w, options)
	}
	return slog.NewTextHandler(w, options)
}

func attr(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind != slog.KindString && kind != slog.KindAny {
		return a
	}
	if text := a.Value.String(); len(text) > Limit {
		return slog.String(a.Key, Text(text))
	}
	return a
}
