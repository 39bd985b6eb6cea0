package object

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
)

// FromJSON returns the script value for valid JSON text. Mappings become
// [Dict] values, arrays become lists, and integers are exact.
func FromJSON(text string) starlark.Value { return decode(strings.TrimSpace(text), "") }

// decode converts one value; key is the name it has in its parent.
func decode(raw, key string) starlark.Value {
	if raw == "" {
		return starlark.None
	}
	switch raw[0] {
	case '{':
		return &Dict{raw: raw, isMetadata: key == "metadata"}
	case '[':
		var items []starlark.Value
		gjson.Parse(raw).ForEach(func(_, item gjson.Result) bool {
			items = append(items, decode(item.Raw, ""))
			return true
		})
		return starlark.NewList(items)
	case '"':
		return starlark.String(gjson.Parse(raw).Str)
	case 't':
		return starlark.True
	case 'f':
		return starlark.False
	case 'n':
		return starlark.None
	}
	if n, err := strconv.ParseInt(raw, 10, 64); err == nil {
		return starlark.MakeInt64(n)
	}
	if n, ok := new(big.Int).SetString(raw, 10); ok {
		return starlark.MakeBigInt(n)
	}
	return starlark.Float(gjson.Parse(raw).Num)
}
