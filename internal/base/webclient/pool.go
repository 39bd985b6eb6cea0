package webclient

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"kite/internal/base/hosts"
	"kite/internal/base/secrets"
)

// Settings say whom a client trusts, and who it is.
type Settings struct {
	// Home is a URL of the server that the credentials are for.
	Home *url.URL
	// CA, Cert and Key are PEM, or empty. CA takes the place of the system's CAs.
	CA, Cert, Key string
	OAuth2        *OAuth2
}

// poolSize bounds the clients that are kept. The idle connections of a dropped one time out.
const poolSize = 256

// A Pool gives equal settings the same client, so that a handler which makes one in
// each pass keeps its connections and its token. The zero value is ready for use.
type Pool struct {
	mu sync.Mutex
	// recent has the last one asked for at its end.
	recent []pooled
}

type pooled struct {
	id     [sha256.Size]byte
	client *Client
}

// Client sends no request. It notes the secrets among the settings, so that no error shows them.
func (p *Pool) Client(settings Settings) (*Client, error) {
	if settings.Key != "" {
		secrets.NoteValue(settings.Key)
	}
	if settings.OAuth2 != nil {
		settings.OAuth2.noteSecret()
	}
	entry := pooled{id: settings.fingerprint()}
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.recent, func(known pooled) bool { return known.id == entry.id }); i >= 0 {
		entry = p.recent[i]
		p.recent = slices.Delete(p.recent, i, i+1)
	} else {
		var err error
		if entry.client, err = newClient(settings); err != nil {
			return nil, err
		}
	}
	if len(p.recent) == poolSize {
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	p.recent = append(p.recent, entry)
	return entry.client, nil
}

func (s Settings) fingerprint() [sha256.Size]byte {
	parts := []string{Server(s.Home), s.CA, s.Cert, s.Key}
	if o := s.OAuth2; o != nil {
		parts = slices.Concat(parts, []string{o.TokenURL.String(), o.ClientID, o.ClientSecret, o.Params.Encode()}, o.Scopes)
	}
	return sha256.Sum256(fmt.Appendf(nil, "%q", parts))
}

func newClient(s Settings) (*Client, error) {
	client, trusted := &Client{network: http.DefaultTransport}, []*url.URL{s.Home}
	if s.OAuth2 != nil {
		client.tokens, trusted = newTokenSource(*s.OAuth2), append(trusted, s.OAuth2.TokenURL)
	}
	var roots *x509.CertPool
	if s.CA != "" {
		if roots = x509.NewCertPool(); !roots.AppendCertsFromPEM([]byte(s.CA)) {
			return nil, errors.New("ca: found no certificate; want the text of a PEM file")
		}
		client.network = newTransport(&tls.Config{RootCAs: roots})
	}
	if s.Cert != "" || s.Key != "" {
		pair, err := tls.X509KeyPair([]byte(s.Cert), []byte(s.Key))
		if err != nil {
			return nil, fmt.Errorf("cert and key: %w", err)
		}
		identified := newTransport(&tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}})
		client.network = certificateRouter{trusted, identified, client.network}
	}
	return client, nil
}

func newTransport(config *tls.Config) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	return transport
}

// A certificateRouter shows the client's certificate to the trusted servers, and to none that they redirect to.
type certificateRouter struct {
	trusted               []*url.URL
	identified, anonymous http.RoundTripper
}

func (r certificateRouter) RoundTrip(request *http.Request) (*http.Response, error) {
	for step := request; ; step = step.Response.Request {
		if !slices.ContainsFunc(r.trusted, func(u *url.URL) bool { return hosts.SameServer(u, step.URL) }) {
			return r.anonymous.RoundTrip(request)
		}
		if step.Response == nil {
			return r.identified.RoundTrip(request)
		}
	}
}
