package hosts_test

import (
	"net/url"
	"strings"
	"testing"

	"kite/internal/base/hosts"
)

func TestCheck(t *testing.T) {
	list, err := hosts.Parse("API.example.com, *.cdn.example:443,192.0.2.7:8443,[2001:db8::7],2001:db8::8,*.2.9")
	if err != nil {
		t.Fatal(err)
	}
	for address, allowed := range map[string]bool{
		"https://api.example.com/a":             true,
		"http://Api.Example.Com.:81":            true,
		"https://sub.api.example.com":           false,
		"https://api.example.com.other.example": false,
		"https://api.example.com@other.example": false,
		"https://other.example/api.example.com": false,
		"https://a.b.cdn.example":               true,
		"http://a.cdn.example":                  false,
		"https://cdn.example":                   false,
		"https://acdn.example":                  false,
		"https://192.0.2.7:8443":                true,
		"https://192.0.2.7":                     false,
		"https://192.0.2.9":                     false,
		"https://[2001:db8:0::7]:1":             true,
		"https://[2001:db8::8]":                 true,
		"https://[2001:db8::9]":                 false,
	} {
		u, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		if err := list.Check(u); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
		if err := hosts.List(nil).Check(u); err != nil {
			t.Errorf("%s with no list: %v", address, err)
		}
	}
}

func TestParseRefusesWhatIsNoHost(t *testing.T) {
	for _, text := range []string{"", "a,", "*", "a.*.b", "https://a", "a/b", "a:", "a:0", "a:65536", "a:b", ":80", "a b", "me@a", "10.0.0.0/8", " true"} {
		if list, err := hosts.Parse(text); err == nil || !strings.Contains(err.Error(), "is not a host") {
			t.Errorf("%q: got %q, %v", text, list, err)
		}
	}
}

func TestSameServerAndUpgrade(t *testing.T) {
	for _, c := range []struct {
		from, to      string
		same, upgrade bool
	}{
		{"https://a/x", "https://A:443/y", true, false},
		{"http://a", "https://a", false, true},
		{"https://a", "http://a", false, false},
		{"http://a", "https://a:8443", false, false},
		{"http://a", "https://b", false, false},
		{"https://a", "https://sub.a", false, false},
	} {
		from, _ := url.Parse(c.from)
		to, _ := url.Parse(c.to)
		if same, upgrade := hosts.SameServer(from, to), hosts.IsUpgrade(from, to); same != c.same || upgrade != c.upgrade {
			t.Errorf("%+v: got %v, %v", c, same, upgrade)
		}
	}
}
