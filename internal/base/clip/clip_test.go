package clip

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	for _, whole := range []string{"", "short", strings.Repeat("x", Limit)} {
		if Text(whole) != whole {
			t.Errorf("a text of %d bytes was changed", len(whole))
		}
	}
	for _, long := range []string{strings.Repeat("x", Limit+1), "x" + strings.Repeat("\U0001F600", Limit), strings.Repeat("\x80", 2*Limit)} {
		got := Text(long)
		head, note, _ := strings.Cut(got, "... ")
		if len(got) > Limit || len(head) < Limit-100 || !strings.HasPrefix(long, head) || utf8.ValidString(head) != utf8.ValidString(long) {
			t.Errorf("kept %d bytes of %d, which end in %q", len(got), len(long), got[len(got)-40:])
		}
		if want := fmt.Sprintf("(%d more bytes cut)", len(long)-len(head)); note != want {
			t.Errorf("the note is %q, want %q", note, want)
		}
	}
}

func TestHandlerBoundsEveryPartOfARecord(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, asJSON := range []bool{false, true} {
		var out strings.Builder
		log := slog.New(Handler(&out, asJSON, slog.LevelInfo)).With("preset", long)
		log.Error(long, "error", errors.New(long), slog.Group("group", "list", []string{long}), "small", errors.New("whole"))
		if got := out.String(); len(got) > 5*Limit || strings.Count(got, "more bytes cut") != 4 || !strings.Contains(got, "whole") {
			t.Errorf("json=%v: the record has %d bytes and %d cuts", asJSON, len(got), strings.Count(got, "more bytes cut"))
		}
	}
}
