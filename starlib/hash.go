package starlib

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"

	"go.starlark.net/starlark"

	"kite/runtime"
)

var hashAlgorithms = map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}

var hashModule = contentModule("hash", "Digests and signatures in hexadecimal, and password hashes. The module hides Starlark's `hash()`.", []operation{
	digest("md5", "MD5"),
	digest("sha1", "SHA-1"),
	digest("sha256", "SHA-256"),
	digest("sha512", "SHA-512"),
}, secretHashes...)

func digest(name, title string) operation {
	return operation{name, "Returns the " + title + " digest.", func(c *runtime.Call, source content) (starlark.Value, error) {
		data, err := source.bytes(c)
		h := hashAlgorithms[name]()
		h.Write([]byte(data))
		return starlark.String(hex.EncodeToString(h.Sum(nil))), err
	}}
}
