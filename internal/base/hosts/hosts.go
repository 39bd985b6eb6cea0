// Package hosts holds requests to the hosts that --allow-net names.
package hosts

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A List has entries such as api.example.com, *.example.com, 10.0.0.7:8443 and [fd00::7]. An entry with no
// port stands for all ports, and an empty list for all hosts. Names are compared as written, and never resolved.
type List []string

// Parse reads entries that are separated by commas.
func Parse(text string) (list List, _ error) {
	for entry := range strings.SplitSeq(text, ",") {
		entry = strings.TrimSpace(entry)
		_, notBool := strconv.ParseBool(entry) // written out alone, such an entry would allow all hosts or none
		if _, ok := parseEntry(entry); !ok || notBool == nil {
			return nil, fmt.Errorf("%q is not a host; want one such as api.example.com, *.example.com or 10.0.0.7:8443", entry)
		}
		list = append(list, entry)
	}
	return list, nil
}

// An address is a host in one spelling, with a port or "".
type address struct{ host, port string }

var namePattern = regexp.MustCompile(`^(\*\.)?[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_][a-z0-9_-]*)*$`)

func parseEntry(entry string) (_ address, ok bool) {
	host, port, err := net.SplitHostPort(entry)
	if err != nil {
		host = entry
		if strings.HasPrefix(entry, "[") && strings.HasSuffix(entry, "]") {
			host = entry[1 : len(entry)-1]
		}
	} else if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return address{}, false
	}
	a := newAddress(host, port)
	return a, isIP(a.host) || namePattern.MatchString(a.host)
}

func newAddress(host, port string) address {
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.String()
	}
	return address{strings.TrimSuffix(strings.ToLower(host), "."), strings.TrimLeft(port, "0")}
}

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080"}

func addressOf(u *url.URL) address {
	return newAddress(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme]))
}

func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func (a address) covers(target address) bool {
	if a.port != "" && a.port != target.port {
		return false
	}
	if domain, isWildcard := strings.CutPrefix(a.host, "*"); isWildcard {
		return strings.HasSuffix(target.host, domain) && !isIP(target.host)
	}
	return a.host == target.host
}

// SameServer reports whether two URLs have the same scheme, host and port.
func SameServer(a, b *url.URL) bool { return a.Scheme == b.Scheme && addressOf(a) == addressOf(b) }

// IsUpgrade reports whether two URLs are one host's plain and secure address, on the usual ports.
func IsUpgrade(from, to *url.URL) bool {
	host := addressOf(from).host
	return from.Scheme == "http" && addressOf(from).port == "80" && to.Scheme == "https" && addressOf(to) == address{host, "443"}
}

// Check returns a [*DeniedError] unless the list allows the URL's host and port.
func (l List) Check(u *url.URL) error {
	target := addressOf(u)
	covers := func(entry string) bool {
		allowed, ok := parseEntry(entry)
		return ok && allowed.covers(target)
	}
	if len(l) == 0 || slices.ContainsFunc(l, covers) {
		return nil
	}
	return &DeniedError{net.JoinHostPort(target.host, target.port)}
}

// A DeniedError names a host and port that the list lacks.
type DeniedError struct{ Address string }

func (e *DeniedError) Error() string {
	return "permission denied: " + e.Address + " is not among the hosts of --allow-net"
}

// Reason is the code that a try_ twin reports.
func (e *DeniedError) Reason() string { return "PermissionDenied" }

// Guard returns a transport that checks each request, and so each step of a redirect.
func (l List) Guard(next http.RoundTripper) http.RoundTripper {
	if len(l) == 0 {
		return next
	}
	return guard{l, next}
}

type guard struct {
	allowed List
	next    http.RoundTripper
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.allowed.Check(request.URL); err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // a transport has to
		}
		return nil, err
	}
	return g.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the connections.
func (g guard) WrappedRoundTripper() http.RoundTripper { return g.next }
