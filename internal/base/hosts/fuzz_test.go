package hosts_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"kite/internal/base/hosts"
)

// No text may open more than it names. Checking a URL sends nothing.
func FuzzHosts(f *testing.F) {
	for _, seed := range []string{"api.example.com", "*.example.com, 10.0.0.7:8443", "[fd00::7]:1,[fd00::7]", "A.Example.:080", "*", "*.", "", "a,,b", "true"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := hosts.Parse(text)
		if err != nil {
			return
		}
		if again, err := hosts.Parse(strings.Join(list, ",")); err != nil || !slices.Equal(again, list) {
			t.Errorf("%q is read again as %q, %v", list, again, err)
		}
		for host, telltale := range map[string]string{"other.invalid": "invalid", "192.0.2.199": "192.0.2.199", "[2001:db8::99]": "db8"} {
			if list.Check(&url.URL{Scheme: "https", Host: host}) == nil && !strings.Contains(strings.ToLower(text), telltale) {
				t.Errorf("%q allows %q", text, host)
			}
		}
	})
}
