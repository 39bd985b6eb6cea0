package receiver

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"kite/internal/kube"
)

// Secrets are the values of which a caller must know one. They can change while they are in use.
type Secrets struct{ values atomic.Pointer[[]string] }

// NewSecrets returns the values that a script has given.
func NewSecrets(values ...string) *Secrets {
	s := new(Secrets)
	s.set(values...)
	return s
}

// Trim drops what an editor or echo adds to a secret in a file.
func Trim(secret string) string { return strings.TrimSpace(strings.TrimPrefix(secret, "\ufeff")) }

// set takes each value both trimmed and as it is, since a binary key may end like a line. A blank one lets nobody in.
func (s *Secrets) set(values ...string) {
	var forms []string
	for _, value := range values {
		if trimmed := Trim(value); trimmed != "" {
			forms = append(forms, trimmed, value)
		}
	}
	s.values.Store(new(slices.Compact(forms)))
}

func (s *Secrets) current() []string { return *s.values.Load() }

// A Source is one key of a Secret.
type Source struct {
	Secret kube.Key
	Key    string
}

// Right returns what it takes to follow the source.
func (from Source) Right() kube.Right {
	return kube.Right{Kind: "secrets", Verbs: []string{"get"}, Namespaces: []string{from.Secret.Namespace}, Name: from.Secret.Name}
}

// rereadEvery is the pace of a poll, which unlike a watch needs no right to list Secrets.
const rereadEvery = 5 * time.Second

var errNoValue = errors.New("is missing or empty")

// Follow reads the source now, and again until ctx ends. A value that is removed stops to count;
// one that cannot be read stays, so that an outage of the API server locks nobody out.
func (from Source) Follow(ctx context.Context, client *kube.Client, log *slog.Logger) (*Secrets, error) {
	value, err := from.read(ctx, client)
	if err != nil {
		return nil, err
	}
	secrets, logged := NewSecrets(value), ""
	reread := func(ctx context.Context) (done bool, _ error) {
		value, err := from.read(ctx, client)
		removed := apierrors.IsNotFound(err) || errors.Is(err, errNoValue)
		if err == nil || removed {
			secrets.set(value)
		}
		switch {
		case err == nil:
			logged = ""
		case ctx.Err() == nil && err.Error() != logged:
			logged = err.Error()
			log.Warn("cannot read a receiver's secret", "error", err, "old_value_counts", !removed)
		}
		return false, nil
	}
	go func() { _ = wait.PollUntilContextCancel(ctx, rereadEvery, false, reread) }()
	return secrets, nil
}

func (from Source) read(ctx context.Context, client *kube.Client) (string, error) {
	res, err := client.Resolve(ctx, "secrets")
	if err != nil {
		return "", err
	}
	secret, err := client.Get(ctx, res, from.Secret)
	if err != nil {
		return "", err
	}
	value, err := base64.StdEncoding.DecodeString(gjson.Get(secret.JSON, "data."+gjson.Escape(from.Key)).Str)
	if err != nil || Trim(string(value)) == "" {
		return "", fmt.Errorf("the key %q of %s %w", from.Key, res.Describe(from.Secret), errNoValue)
	}
	return string(value), nil
}
