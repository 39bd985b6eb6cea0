package starlib

import (
	"crypto/rand"
	"math/big"

	"github.com/google/uuid"
	"go.starlark.net/starlark"

	"kite/internal/base/secrets"
	"kite/runtime"
)

var randomModule = &runtime.Module{
	Name: "random",
	Doc:  "Random text that is fit for passwords.",
	Builtins: []*runtime.Builtin{{
		Name: "token", Doc: "Returns `n` letters and digits from the system's secure generator.",
		Effect: runtime.Varies, Returns: runtime.Plain,
		Params: []runtime.Param{runtime.IntRange(1, 1<<16).Default("n", starlark.MakeInt(32))},
		Run:    randomToken,
	}},
}

// shortestPassword tells a token that errors must not show from the suffix of a name.
const shortestPassword = 12

func randomToken(c *runtime.Call) (starlark.Value, error) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	token := make([]byte, c.Int("n"))
	for i := range token {
		pick, err := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet))))
		if err != nil {
			return nil, err
		}
		token[i] = alphabet[pick.Int64()]
	}
	if len(token) >= shortestPassword {
		secrets.NoteValue(string(token))
	}
	return starlark.String(token), nil
}

var uuidModule = &runtime.Module{
	Name: "uuid",
	Doc:  "Unique identifiers.",
	Builtins: []*runtime.Builtin{{
		Name: "v4", Doc: "Returns a random UUID.",
		Effect: runtime.Varies, Returns: runtime.Plain,
		Run: func(*runtime.Call) (starlark.Value, error) { return starlark.String(uuid.NewString()), nil },
	}},
}
