// Package webclient sends a script's HTTP requests: with redirects that take no credentials
// elsewhere, with TLS settings and an OAuth2 token of their own, and with retries.
package webclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// maxBody is the limit on a reply's body.
const maxBody = 16 << 20

var errTooLarge = fmt.Errorf("the body is larger than the limit of %d MiB", maxBody>>20)

// A Caller is the code that waits for a reply. A test may have replaced its clock and its network.
type Caller interface {
	Context() context.Context
	Now() time.Time
	Pause(time.Duration) error
	// Block runs a function that waits. It must not be nested, nor hold a Pause.
	Block(func() error) error
	// Transport returns what to use in place of the network's transport.
	Transport(network http.RoundTripper) http.RoundTripper
}

// A Request can be sent any number of times.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   string
	// Timeout is the time for each attempt.
	Timeout time.Duration
	Retries Retries
}

// A Client holds connections and a token. It is safe for concurrent use.
type Client struct {
	network http.RoundTripper
	// tokens is nil without OAuth2.
	tokens *tokenSource
}

// Plain is the client with the system's CAs and no credentials.
var Plain = &Client{network: http.DefaultTransport}

// Server returns the part of a URL that errors and logs may show.
// The rest often is a credential, as in a chat service's webhook.
func Server(u *url.URL) string { return u.Scheme + "://" + u.Host }

// Send returns the last attempt's reply, whatever its status.
func (c *Client) Send(caller Caller, request Request) (*Reply, error) {
	reply, err := request.Retries.run(caller, request.Method, func() (*Reply, error) { return c.attempt(caller, request) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Server(request.URL), err)
	}
	return reply, nil
}

func (c *Client) attempt(caller Caller, request Request) (reply *Reply, _ error) {
	ctx, cancel := context.WithTimeoutCause(caller.Context(), request.Timeout, fmt.Errorf("no full answer within %s (timeout=)", request.Timeout))
	defer cancel()
	err := caller.Block(func() (err error) {
		if c.tokens == nil {
			reply, err = c.exchange(ctx, caller, request)
		} else {
			reply, err = c.exchangeWithToken(ctx, caller, request)
		}
		return err
	})
	if cause := context.Cause(ctx); err != nil && !errors.Is(err, cause) {
		return nil, cmp.Or(cause, err)
	}
	return reply, err
}

// exchangeWithToken tries a new token if the server refuses one that was kept, since it may have been revoked.
func (c *Client) exchangeWithToken(ctx context.Context, caller Caller, request Request) (*Reply, error) {
	request.Header = request.Header.Clone()
	for refused := ""; ; {
		authorization, isNew, err := c.tokens.get(ctx, caller, caller.Transport(c.network), refused)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", authorization)
		reply, err := c.exchange(ctx, caller, request)
		if err != nil || reply.StatusCode != http.StatusUnauthorized || reply.isSequel || isNew || refused != "" {
			return reply, err
		}
		refused = authorization
	}
}

func (c *Client) exchange(ctx context.Context, caller Caller, request Request) (*Reply, error) {
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, request.URL.String(), strings.NewReader(request.Body))
	if err != nil {
		return nil, withoutURL(err)
	}
	outgoing.Header, outgoing.Host = request.Header, request.Header.Get("Host")
	response, err := (&http.Client{Transport: caller.Transport(c.network), CheckRedirect: c.checkRedirect}).Do(outgoing)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if len(body) > maxBody {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, err
	}
	reply := newReply(request.URL, response, body, caller.Now())
	reply.isSequel = response.Request != nil && response.Request.Method != request.Method
	return reply, nil
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
