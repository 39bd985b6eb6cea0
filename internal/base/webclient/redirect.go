package webclient

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"kite/internal/base/hosts"
)

// UserAgent is sent unless the script has another.
const UserAgent = "kite"

const maxRedirects = 10

var (
	errTooManyRedirects = fmt.Errorf("stopped after %d redirects", maxRedirects)
	errTokenRedirect    = errors.New("it redirects to another host, which must not get the client secret")
	errWriteRedirect    = errors.New("use the URL that takes the request, or check the login")
)

// checkRedirect refuses to drop a write. After a 301 or 302 the next request is a GET, whose 200 would pass for the
// write's. A 303 says that the write was made, and the receivers of plain POSTs, such as forms, say so by a 302.
func (c *Client) checkRedirect(next *http.Request, earlier []*http.Request) error {
	method, status := earlier[len(earlier)-1].Method, next.Response.StatusCode
	wasMade := status == http.StatusSeeOther || status == http.StatusFound && method == http.MethodPost && c == Plain
	if next.Method != method && !wasMade {
		return fmt.Errorf("the %s got a %d redirect to %s, so it may not have been carried out; %w", method, status, Server(next.URL), errWriteRedirect)
	}
	return followRedirect(next, earlier)
}

// followRedirect strips a request that has left the first one's server. It stays
// so if it comes back, since the other server has then chosen what it asks for.
func followRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return errTooManyRedirects
	}
	first := earlier[0].URL
	isElsewhere := func(r *http.Request) bool { return !hosts.SameServer(first, r.URL) && !hosts.IsUpgrade(first, r.URL) }
	if !isElsewhere(next) && !slices.ContainsFunc(earlier, isElsewhere) {
		return nil
	}
	kept := http.Header{"User-Agent": {UserAgent}}
	if contentType := next.Header.Get("Content-Type"); contentType != "" && next.ContentLength > 0 {
		kept.Set("Content-Type", contentType) // a 307 or 308 takes the body along
	}
	next.Header, next.Host = kept, ""
	return nil
}

// followTokenRedirect stays on one server, since the body can hold the secret.
func followTokenRedirect(next *http.Request, earlier []*http.Request) error {
	if !hosts.SameServer(earlier[0].URL, next.URL) {
		return errTokenRedirect
	}
	return followRedirect(next, earlier)
}
