package listen

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// A KeyPair names the PEM files of a certificate and its key.
type KeyPair struct {
	Cert, Key string
	// Read returns a file's content. It is called for as long as the port is served.
	Read func(path string) (string, error)
}

func (p KeyPair) String() string {
	if p.Cert == "" {
		return "none"
	}
	return p.Cert + " and " + p.Key
}

func (p KeyPair) load() (*tls.Certificate, error) {
	cert, err := p.Read(p.Cert)
	if err != nil {
		return nil, fmt.Errorf("certificate: %w", err)
	}
	key, err := p.Read(p.Key)
	if err != nil {
		return nil, fmt.Errorf("key: %w", err)
	}
	loaded, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p, err)
	}
	return &loaded, nil
}

const reloadInterval = time.Second

// A reloader reads its files again when a client connects. Unlike a file watch,
// that cannot miss the way a kubelet swaps a mounted Secret.
type reloader struct {
	files KeyPair
	log   *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	readAt  time.Time
	broken  bool
}

// certificate keeps the last good pair while the files are unreadable or half replaced.
func (r *reloader) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.readAt) < reloadInterval {
		return r.current, nil
	}
	loaded, err := r.files.load()
	if err == nil {
		if !loaded.Leaf.Equal(r.current.Leaf) {
			r.log.Info("loaded a new certificate", "expires", loaded.Leaf.NotAfter)
		}
		r.current = loaded
	} else if !r.broken {
		r.log.Warn("cannot load the new certificate, so the old one stays", "error", err)
	}
	r.readAt, r.broken = time.Now(), err != nil
	return r.current, nil
}
