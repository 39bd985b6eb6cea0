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

var hashModule = contentModule("hash", "Digests in hexadecimal. The module hides Starlark's `hash()`.", []operation{
	digest("md5", "MD5", md5.New),
	digest("sha1", "SHA-1", sha1.New),
	digest("sha256", "SHA-256", sha256.New),
	digest("sha512", "SHA-512", sha512.New),
})

func digest(name, title string, newHash func() hash.Hash) operation {
	return operation{name, "Returns the " + title + " digest.", func(c *runtime.Call, source content) (starlark.Value, error) {
		data, err := source.bytes(c)
		h := newHash()
		h.Write([]byte(data))
		return starlark.String(hex.EncodeToString(h.Sum(nil))), err
	}}
}
