package starlib

import (
	"time"

	"go.starlark.net/starlark"
)

// AsTime converts a script's time, or RFC 3339 text.
func AsTime(v starlark.Value) (time.Time, error) { return asTime(v) }

// Duration returns the script's value for a length of time.
func Duration(d time.Duration) starlark.Value { return durationValue(d) }
