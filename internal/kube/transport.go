package kube

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// patience is how long a request, or a watch, may stay silent. The server ends
// requests and sends bookmarks within a minute, but a proxy in between can hang.
const patience = 70 * time.Second

// rereadToken makes a refusal of the token read its file again. client-go alone
// would go on with the old one for longer than a Lease lasts.
func rereadToken(config *rest.Config) {
	if config.BearerTokenFile != "" && config.ExecProvider == nil {
		config.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedFileTokenSource(config.BearerTokenFile)))
		config.BearerToken, config.BearerTokenFile = "", ""
	}
}

type attemptKey struct{}

// beforeEachAttempt returns a context under which check can stop a request just
// before it is sent: after any wait for the rate limit, and again for each retry.
func beforeEachAttempt(ctx context.Context, check func() error) context.Context {
	return context.WithValue(ctx, attemptKey{}, check)
}

// A refusalTransport reports the requests that RBAC refuses, whoever then handles the error.
type refusalTransport struct {
	next   http.RoundTripper
	report func(message string)
}

func (t refusalTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusForbidden {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if message := gjson.GetBytes(body, "message").Str; rbacRefusal.MatchString(message) {
		t.report(message)
	}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the connections.
func (t refusalTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

type checkedTransport struct{ next http.RoundTripper }

func (t checkedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if check, ok := r.Context().Value(attemptKey{}).(func() error); ok {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return t.next.RoundTrip(r)
}

// WrappedRoundTripper lets client-go reach the connections.
func (t checkedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
