package receiver

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strings"
)

// A Guard says who may call. Either proof is enough, and the zero Guard lets nobody in.
type Guard struct {
	Open bool
	// Tokens and Keys are nil if that proof is not taken.
	Tokens, Keys *Secrets
	// SignatureHeader has the HMAC-SHA256 of the body under one of the Keys.
	SignatureHeader string
}

// wants names the proofs, for a caller who has none.
func (g Guard) wants() string {
	var proofs []string
	if g.Tokens != nil {
		proofs = append(proofs, "the right bearer token")
	}
	if g.Keys != nil {
		proofs = append(proofs, "the right signature in "+g.SignatureHeader)
	}
	return strings.Join(proofs, " or ")
}

// acceptsToken compares digests, so that its time does not show a token's length either.
func (g Guard) acceptsToken(header http.Header) bool {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if g.Tokens == nil || !strings.EqualFold(scheme, "Bearer") {
		return false
	}
	given, matches := sha256.Sum256([]byte(strings.TrimSpace(token))), 0
	for _, secret := range g.Tokens.current() {
		wanted := sha256.Sum256([]byte(secret))
		matches |= subtle.ConstantTimeCompare(given[:], wanted[:])
	}
	return matches == 1
}

// signature reads hexadecimal or base64, with or without "sha256=" before it.
func (g Guard) signature(header http.Header) (digest []byte, found bool) {
	if g.Keys == nil {
		return nil, false
	}
	text := strings.TrimPrefix(header.Get(g.SignatureHeader), "sha256=")
	digest, err := hex.DecodeString(text)
	if err != nil {
		digest, err = base64.StdEncoding.DecodeString(text)
	}
	return digest, err == nil && len(digest) == sha256.Size
}

func (g Guard) acceptsSignature(signature, body []byte) bool {
	matches := 0
	for _, key := range g.Keys.current() {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write(body)
		matches |= subtle.ConstantTimeCompare(signature, mac.Sum(nil))
	}
	return matches == 1
}
