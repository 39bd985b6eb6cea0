package starlib

import (
	"encoding/base64"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/runtime"
)

var base64Module = decodingToBytes(contentModule("base64", "Base64, as in a Secret's `data`.", []operation{
	{"encode", "Returns the base64 string.", base64Encoder(base64.StdEncoding)},
	{"encode_url", "Returns the base64 string in the alphabet for URLs.", base64Encoder(base64.URLEncoding)},
	{"decode", "Returns the decoded bytes; `str()` makes them a string. Padding is optional.", base64Decoder(base64.RawStdEncoding)},
	{"decode_url", "Returns the bytes decoded from the alphabet for URLs. Padding is optional.", base64Decoder(base64.RawURLEncoding)},
}))

// decodingToBytes declares the result of the module's decoders.
func decodingToBytes(m *runtime.Module) *runtime.Module {
	for _, b := range slices.Concat(m.Builtins, m.Classes[0].Methods) {
		if strings.HasPrefix(b.Name, "decode") {
			b.Returns = runtime.Shape{Form: runtime.PlainBytes}
		}
	}
	return m
}

func base64Encoder(encoding *base64.Encoding) func(*runtime.Call, content) (starlark.Value, error) {
	return func(c *runtime.Call, source content) (starlark.Value, error) {
		data, err := source.bytes(c)
		return starlark.String(encoding.EncodeToString([]byte(data))), err
	}
}

func base64Decoder(unpadded *base64.Encoding) func(*runtime.Call, content) (starlark.Value, error) {
	return func(c *runtime.Call, source content) (starlark.Value, error) {
		text, err := source.text(c)
		if err != nil {
			return nil, err
		}
		data, err := unpadded.DecodeString(strings.TrimRight(text, "=\r\n"))
		return starlark.Bytes(data), err
	}
}
