package testenv

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

// The credentials of a [DNSProvider].
const (
	DNSClientSecret = "client-s3cret"
	DNSToken        = "access-t0ken"
	DNSCallbackKey  = "callback-k3y"
)

// A DNSProvider is the API that examples/dns-records talks to: HTTPS on loopback
// under a CA of its own, with OAuth2 and two records to a page.
type DNSProvider struct {
	// Host has the port too.
	Host, ca string

	mu      sync.Mutex
	records []dnsRecord
	// limits has, by owner, the seconds of Retry-After for the next listings, which get 429.
	limits    map[string][]int
	notBefore map[string]time.Time
	counts    DNSCounts
}

// DNSCounts say what a [DNSProvider] has seen.
type DNSCounts struct {
	Tokens, Created, LaterPages, Limited int
	// TooEarly counts the listings that came before a Retry-After was over.
	TooEarly int
}

type dnsRecord struct {
	ID    string `json:"id"`
	Owner string `json:"owner"`
	Name  string `json:"name"`
	Type  string `json:"type"`
	Value string `json:"value"`
}

// NewDNSProvider serves until the test ends.
func NewDNSProvider(t testing.TB) *DNSProvider {
	chain, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		t.Fatal(err)
	}
	p := &DNSProvider{limits: map[string][]int{}, notBefore: map[string]time.Time{}}
	p.ca = string(chain[strings.LastIndex(string(chain), "-----BEGIN"):])
	mux := http.NewServeMux()
	mux.HandleFunc("POST /oauth/token", p.grant)
	mux.HandleFunc("GET /v1/records", p.list)
	mux.HandleFunc("POST /v1/records", p.create)
	mux.HandleFunc("DELETE /v1/records/{id}", p.remove)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		if strings.HasPrefix(r.URL.Path, "/v1/") && r.Header.Get("Authorization") != "Bearer "+DNSToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	t.Cleanup(server.Close)
	p.Host = server.Listener.Addr().String()
	return p
}

// Secret returns the manifest of the example's Secret.
func (p *DNSProvider) Secret() string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: dns-provider},
  stringData: {url: "https://%s", client-id: kite, client-secret: %s, callback-key: %s, ca.crt: %q}}`, p.Host, DNSClientSecret, DNSCallbackKey, p.ca)
}

// grant repeats a wrong secret, as careless servers do.
func (p *DNSProvider) grant(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != "kite" || secret != DNSClientSecret || r.FormValue("grant_type") != "client_credentials" {
		http.Error(w, "invalid_client "+secret, http.StatusUnauthorized)
		return
	}
	p.counts.Tokens++
	_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"bearer","expires_in":3600}`, DNSToken)
}

func (p *DNSProvider) list(w http.ResponseWriter, r *http.Request) {
	const pageSize = 2
	owner := r.FormValue("owner")
	if time.Now().Before(p.notBefore[owner]) {
		p.counts.TooEarly++
	}
	if waits := p.limits[owner]; len(waits) > 0 {
		p.counts.Limited++
		p.limits[owner], p.notBefore[owner] = waits[1:], time.Now().Add(time.Duration(waits[0])*time.Second)
		w.Header().Set("Retry-After", strconv.Itoa(waits[0]))
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	from, _ := strconv.Atoi(strings.TrimPrefix(r.FormValue("cursor"), "a&b="))
	if from > 0 {
		p.counts.LaterPages++
	}
	owned := p.ownedBy(owner)
	page := struct {
		Records []dnsRecord `json:"records"`
		Next    string      `json:"next,omitempty"`
	}{Records: owned[min(from, len(owned)):min(from+pageSize, len(owned))]}
	if from+pageSize < len(owned) {
		page.Next = fmt.Sprint("a&b=", from+pageSize) // like the ids, it has to be escaped
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (p *DNSProvider) ownedBy(owner string) []dnsRecord {
	return slices.DeleteFunc(append([]dnsRecord{}, p.records...), func(r dnsRecord) bool { return r.Owner != owner })
}

func (p *DNSProvider) create(w http.ResponseWriter, r *http.Request) {
	var record dnsRecord
	if err := json.NewDecoder(r.Body).Decode(&record); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	p.counts.Created++
	record.ID = fmt.Sprint("zone/", p.counts.Created)
	p.records = append(p.records, record)
	w.WriteHeader(http.StatusCreated)
	_ = json.NewEncoder(w).Encode(record)
}

func (p *DNSProvider) remove(w http.ResponseWriter, r *http.Request) {
	p.records = slices.DeleteFunc(p.records, func(record dnsRecord) bool { return record.ID == r.PathValue("id") })
	w.WriteHeader(http.StatusNoContent)
}

// Limit answers an owner's next listings with 429, one for each Retry-After.
func (p *DNSProvider) Limit(owner string, seconds ...int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limits[owner] = seconds
}

// Edit changes a value, as a person at the provider would.
func (p *DNSProvider) Edit(from, to string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.records {
		if p.records[i].Value == from {
			p.records[i].Value = to
		}
	}
}

// Values returns an owner's values in order, with spaces between them.
func (p *DNSProvider) Values(owner string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var values []string
	for _, record := range p.ownedBy(owner) {
		values = append(values, record.Value)
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

// Counts returns the counts so far.
func (p *DNSProvider) Counts() DNSCounts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts
}
