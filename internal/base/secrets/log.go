package secrets

import (
	"context"
	"log/slog"
)

// Handler returns a log handler that passes each attribute that is an error through [Hide].
func Handler(next slog.Handler) slog.Handler { return handler{next} }

type handler struct{ slog.Handler }

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	hidden := slog.NewRecord(record.Time, record.Level, record.Message, record.PC)
	for attr := range record.Attrs {
		if err, isError := attr.Value.Any().(error); isError {
			attr = slog.String(attr.Key, Hide(err.Error()))
		}
		hidden.AddAttrs(attr)
	}
	return h.Handler.Handle(ctx, hidden)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs)}
}
func (h handler) WithGroup(name string) slog.Handler { return handler{h.Handler.WithGroup(name)} }
