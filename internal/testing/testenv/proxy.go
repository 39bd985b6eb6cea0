package testenv

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"
)

// A Proxy stands in front of the API server, on loopback, and lets a test
// interfere with requests. Clients keep their own tokens, and so their identities.
//
//	proxy := env.NewProxy()
//	proxy.SetHook(func(x *testenv.Exchange) {
//		if x.Verb == "patch" && first.CompareAndSwap(true, false) {
//			x.ForwardAndDropReply()
//		}
//	})
//	command := env.Script(script)
//	command.Proxy = proxy
//	kite := env.Start(command)
type Proxy struct {
	URL string

	env         *Env
	certificate []byte
	upstream    httputil.ReverseProxy
	hook        atomic.Pointer[func(*Exchange)]
	connections sync.Map // the open *connection values, as keys
}

// NewProxy starts a proxy that forwards everything until it is given a hook.
func (e *Env) NewProxy() *Proxy {
	e.t.Helper()
	target, err := url.Parse(e.cluster.Server)
	check(e.t, err)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(e.cluster.config))
	check(e.t, err)
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{env: e, upstream: httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}}
	ctx, cancel := context.WithCancel(context.Background())
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	server.Listener = listener{server.Listener, p}
	server.EnableHTTP2, server.Config.ErrorLog = true, quiet
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.StartTLS()
	e.t.Cleanup(func() {
		cancel()
		_ = server.Config.Close()
	})
	p.URL = server.URL
	p.certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return p
}

// NewIdentity makes a user with every right whose Kubeconfig and Config lead through the proxy.
func (p *Proxy) NewIdentity() *Identity {
	p.env.t.Helper()
	return p.env.identity("", p)
}

// SetHook has hook called for each request from now on, on many goroutines at
// once; nil removes it. A request that the hook does not answer is forwarded
// when the hook returns, so a hook delays a request by blocking.
func (p *Proxy) SetHook(hook func(*Exchange)) { p.hook.Store(&hook) }

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	x := &Exchange{Request: parseRequest(r), HTTP: r, writer: w, upstream: p.upstream}
	if r.Method == http.MethodDelete && gjson.Get(x.Body(), "dryRun").Exists() {
		x.DryRun = true
	}
	if hook := p.hook.Load(); hook != nil && *hook != nil {
		(*hook)(x)
	}
	if !x.answered {
		x.Forward()
	}
}

// ResetConnections breaks every open connection, and with them all watches.
func (p *Proxy) ResetConnections() {
	for key := range p.connections.Range {
		c := key.(*connection)
		_ = c.Conn.(*net.TCPConn).SetLinger(0)
		_ = c.Close()
	}
}

// StallConnections makes every open connection lose all data for good, pings
// too, without closing. New connections work.
func (p *Proxy) StallConnections() {
	for key := range p.connections.Range {
		key.(*connection).stalled.Store(true)
	}
}

type listener struct {
	net.Listener
	proxy *Proxy
}

func (l listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: accepted, proxy: l.proxy}
	l.proxy.connections.Store(c, true)
	return c, nil
}

type connection struct {
	net.Conn
	proxy   *Proxy
	stalled atomic.Bool
}

func (c *connection) Read(data []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(data); err != nil || !c.stalled.Load() {
			return n, err
		}
	}
}

func (c *connection) Write(data []byte) (int, error) {
	if c.stalled.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func (c *connection) Close() error {
	c.proxy.connections.Delete(c)
	return c.Conn.Close()
}

// A Gate holds back the hooks that call [Exchange.Await] while it is closed. The zero Gate is open.
type Gate struct{ opened atomic.Pointer[chan struct{}] }

// Close makes Await block.
func (g *Gate) Close() { g.opened.CompareAndSwap(nil, new(make(chan struct{}))) }

// Open lets everything through, also what has been waiting.
func (g *Gate) Open() {
	if opened := g.opened.Swap(nil); opened != nil {
		close(*opened)
	}
}
