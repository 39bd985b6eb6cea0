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
		{"p@ss word", `"a=p@ss word" is no selector: Invalid value: "p@ss": see "p"`, `"a=***" is no selector: Invalid value: "***": see "p"`},

		// A server repeats a value as it was sent.
		{`p@ss w/"é&+`, `got k=p%40ss+w%2F%22%C3%A9%26%2B&n=1`, `got k=***&n=1`},
		{`p@ss w/"é&+`, `no route /a/p@ss%20w%2F%22%C3%A9&+/b`, `no route /a/***/b`},
		{`p@ss w/"é&+`, `{"got":"k is p@ss w\/\"\u00e9\u0026+!"}`, `{"got":"k is ***!"}`},
		{`p@ss w/"é&+`, `{"body":"{\"k\":\"p@ss w/\\\"\u00e9&+\"}"}`, `{"body":"{\"k\":\"***\"}"}`},
		{`p@ss w/"é&+`, `<p>bad p@ss w/&quot;é&amp;+</p>`, `<p>bad ***</p>`},
		{"ab😀cd", `bad ab\ud83d\ude00cd here`, `bad *** here`},
		{"hunter2", "refused Basic bWU6aHVudGVyMg== here", "refused Basic *** here"},
		{"hunter2", "refused Basic bWU6c29tZXRoaW5n at 100%", "refused Basic bWU6c29tZXRoaW5n at 100%"},

		// A short value is an object's name by chance.
		{"b", `k8s.get: configmaps "b" not found`, `k8s.get: configmaps "b" not found`},
		{"b", `Deployment.apps "b" is invalid: Invalid value: "b"`, `Deployment.apps "b" is invalid: Invalid value: "***"`},
		{"prod", `jobs.batch "prod" is forbidden: not in the namespace "prod"`, `jobs.batch "prod" is forbidden: not in the namespace "prod"`},
		{"prod", "ConfigMap prod/prod is returned twice", "ConfigMap prod/prod is returned twice"},
		{"b", "int: invalid literal with base 10: b", "int: invalid literal with base 10: ***"},
		{"hunter2", `configmaps "hunter2" not found`, `configmaps "***" not found`},
		{"ab/cd9", "refused Bearer ab/cd9", "refused Bearer ***"},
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

func TestPublicTextsShowNoPartOfAValue(t *testing.T) {
	got := remembering("shop-db-2030").Hide("Site shop/db: invalid literal: shop-db-2030", "shop", "db")
	if want := "Site shop/db: invalid literal: ***"; got != want {
		t.Errorf("got %s, want %s", got, want)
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
