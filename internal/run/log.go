package run

import (
	"errors"
	"io"
	"log/slog"

	"k8s.io/klog/v2"

	"kite/internal/base/clip"
	"kite/internal/base/secrets"
	"kite/runtime"
)

// LogOptions describe kite's log. The zero value is text, without details.
type LogOptions struct{ JSON, Debug bool }

// Logger returns a log that writes to w.
func (o LogOptions) Logger(w io.Writer) *slog.Logger {
	level := slog.LevelInfo
	if o.Debug {
		level = slog.LevelDebug
	}
	return slog.New(secrets.Handler(clip.Handler(w, o.JSON, level)))
}

// capture sends what libraries log to log.
func (o LogOptions) capture(log *slog.Logger) {
	slog.SetDefault(log)
	if o.Debug {
		klog.SetSlogLogger(log)
	} else {
		klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	}
}

// ShowError writes the failures in err to w, as log records if the log is JSON.
func (o LogOptions) ShowError(w io.Writer, err error) {
	for _, failure := range runtime.Failures(err) {
		if !o.JSON {
			_, _ = io.WriteString(w, "Error: "+secrets.Hide(runtime.Describe(failure))+"\n")
			continue
		}
		log := o.Logger(w)
		if placed, ok := errors.AsType[*runtime.Error](failure); ok {
			log = log.With("backtrace", placed.Backtrace())
		}
		log.Error(secrets.Hide(failure.Error()))
	}
}
