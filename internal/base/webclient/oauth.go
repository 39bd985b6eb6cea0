package webclient

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"kite/internal/base/secrets"
)

// OAuth2 holds what the client credentials grant needs.
type OAuth2 struct {
	TokenURL               *url.URL
	ClientID, ClientSecret string
	Scopes                 []string
	// Params are further fields of the request for a token, such as audience.
	Params url.Values
}

// noteSecret covers each form in which a server is sent the secret, and might repeat it.
func (o *OAuth2) noteSecret() {
	escaped := url.QueryEscape(o.ClientSecret)
	secrets.NoteValue(o.ClientSecret)
	secrets.NoteValue(escaped)
	secrets.NoteValue(base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(o.ClientID) + ":" + escaped)))
}

// renewalMargin is how long before its end a token is replaced, unless that is most of its life.
const renewalMargin = 30 * time.Second

// A tokenSource keeps one token. The library's own would keep the first caller's context, and go by the real clock.
type tokenSource struct {
	settings OAuth2
	// turn is a lock on the rest that a deadline can end the wait for.
	turn  chan struct{}
	token *oauth2.Token
	// renewAt is zero for a token with no known end.
	renewAt time.Time
	// styles are the ways to send the secret; the one that worked last is first.
	styles []oauth2.AuthStyle
}

func newTokenSource(settings OAuth2) *tokenSource {
	return &tokenSource{settings: settings, turn: make(chan struct{}, 1), styles: []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams}}
}

// A tokenError says that there is no token, so the request itself was not sent.
type tokenError struct {
	server string
	cause  error
}

func (e tokenError) Error() string {
	if _, namesServer := e.cause.(statusError); namesServer {
		return "cannot get an OAuth2 token: " + e.cause.Error()
	}
	return "cannot get an OAuth2 token from " + e.server + ": " + e.cause.Error()
}

func (e tokenError) Unwrap() error { return e.cause }

// get returns the value of an Authorization header. It asks for a new token if the kept one is the refused one.
func (s *tokenSource) get(ctx context.Context, caller Caller, transport http.RoundTripper, refused string) (_ string, isNew bool, _ error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", false, context.Cause(ctx)
	}
	if s.token != nil && (authorization(s.token) == refused || !s.renewAt.IsZero() && !caller.Now().Before(s.renewAt)) {
		s.token = nil
	}
	if isNew = s.token == nil; isNew {
		token, err := s.fetch(ctx, caller, transport)
		if err != nil {
			return "", false, tokenError{Server(s.settings.TokenURL), cmp.Or(context.Cause(ctx), err)}
		}
		s.token, s.renewAt = token, time.Time{}
		if !token.Expiry.IsZero() {
			life := time.Until(token.Expiry)
			s.renewAt = caller.Now().Add(life - min(renewalMargin, life/2))
		}
	}
	secrets.NoteValue(s.token.AccessToken) // at each use, or it would be forgotten in time
	return authorization(s.token), isNew, nil
}

func authorization(token *oauth2.Token) string { return token.Type() + " " + token.AccessToken }

// fetch tries the other style only if the credentials are refused. The library would do so after a 429 too, at once.
func (s *tokenSource) fetch(ctx context.Context, caller Caller, transport http.RoundTripper) (*oauth2.Token, error) {
	s.settings.noteSecret()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport, CheckRedirect: followTokenRedirect})
	config := clientcredentials.Config{
		TokenURL: s.settings.TokenURL.String(), ClientID: s.settings.ClientID, ClientSecret: s.settings.ClientSecret,
		Scopes: s.settings.Scopes, EndpointParams: s.settings.Params,
	}
	var firstRefusal error
	for i, style := range s.styles {
		config.AuthStyle = style
		token, err := config.Token(ctx)
		if err == nil {
			s.styles[0], s.styles[i] = style, s.styles[0]
			return token, nil
		}
		answered, ok := errors.AsType[*oauth2.RetrieveError](err)
		if !ok {
			return nil, withoutURL(err)
		}
		refusal := statusError{newReply(s.settings.TokenURL, answered.Response, answered.Body, caller.Now())}
		if !slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}, refusal.reply.StatusCode) {
			return nil, refusal
		}
		if firstRefusal == nil {
			firstRefusal = refusal
		}
	}
	return nil, firstRefusal
}
