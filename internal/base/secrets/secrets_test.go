package secrets

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

func remembering(values ...string) *Memory {
	m := new(Memory)
	m.Note("id", 0, func() []string { return values })
	return m
}

func TestHide(t *testing.T) {
	const key = "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n-----END KEY-----\n"
	const config = "server: https://edge.example.com\nconnection: refused-never\ntoken: abc.def-123\n"
	for _, c := range []struct{ value, message, want string }{
		{"hunter2", "int: invalid literal with base 10: hunter2", "int: invalid literal with base 10: ***"},
		{"hunter2\n", "got Bearer_hunter2!, twice: xhunter2", "got Bearer_***!, twice: x***"},
		{"ü\"x\\y", fmt.Sprintf("key %q not in dict", "ü\"x\\y"), `key "***" not in dict`},
		{"7", `got "7" at a.star:7:1`, `got "***" at a.star:7:1`},
		{"root", "the user root may not chroot", "the user *** may not chroot"},
		{"db://app:correcthorse@db", "invalid literal: correcthorse", "invalid literal: ***"},
		{"db://app:p@ss-w0rd!@db", "cannot use p@ss-w0rd! here", "cannot use *** here"},
		{key, fmt.Sprintf("bad key %q", key), `bad key "***"`},
		{key, "cut short: x MIIEvQIBADANBgkqhkiG9w... (9 more)", "cut short: x ***... (9 more)"},
		{config, "dial: connection refused by the server at abc.def-123", "dial: connection refused by the server at ***"},
		{`a<b"c>d`, `the name a<b"c>d is refused as "a<b\"c>d" here`, `the name *** is refused as "***" here`},
		{"", "nothing to hide: at all", "nothing to hide: at all"},
	} {
		if got := remembering(c.value).Hide(c.message); got != c.want {
			t.Errorf("with %q:\n got %s\nwant %s", c.value, got, c.want)
		}
	}
}

func TestPublicTextsStay(t *testing.T) {
	m := remembering("server: https://10.0.0.1:6443", "team-a", "team-a1-password")
	m.Disclose("https://10.0.0.1:6443")
	const want = "ConfigMap team-a/c at https://10.0.0.1:6443 refuses ***"
	if got := m.Hide(strings.Replace(want, "***", "team-a1-password", 1), "", "team-a"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestWhatWasNotedLongestAgoIsForgotten(t *testing.T) {
	m := new(Memory)
	for _, value := range []string{"first", "second", "first", "third"} {
		m.Note(value, memoryLimit/3, func() []string { return []string{value} })
	}
	if got := m.Hide("first second third"); got != "*** second ***" {
		t.Errorf("got %s", got)
	}
}

func TestHandlerHidesErrors(t *testing.T) {
	NoteValue("hunter2")
	var out strings.Builder
	slog.New(Handler(slog.NewTextHandler(&out, nil))).With("a", 1).Error("failed", "error", errors.New("bad hunter2"), "b", 2)
	if !strings.HasSuffix(out.String(), `msg=failed a=1 error="bad ***" b=2`+"\n") {
		t.Errorf("got %s", out.String())
	}
}

func FuzzHide(f *testing.F) {
	f.Add("hunter2", `a "b\"`, ": c\n")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		value = strings.TrimSpace(value)
		got := remembering(value).Hide(before + value + after)
		if len(value) >= shortestPart && !strings.Contains(value, "*") && strings.Contains(got, value) {
			t.Errorf("%q still has %q", got, value)
		}
	})
}
