package k8smod

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"kite/internal/base/input"
	"kite/internal/base/secrets"
	"kite/internal/base/spell"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/runtime"
)

var secretText = &runtime.Builtin{
	Name: "secret_text", Doc: "Returns one value of a Secret as text. A key that it lacks is an error, unless there is a default.",
	Effect: runtime.Local, Returns: runtime.Plain,
	Params: []runtime.Param{objectType.Arg("secret").Naming("data", "stringData"), runtime.String.Arg("key"), runtime.Any.Opt("default")},
	Run: func(c *runtime.Call) (starlark.Value, error) {
		secret, err := objectIn(c, "secret")
		if err != nil {
			return nil, err
		}
		noteIfSecret(secret.JSON)
		text, err := textOf(secret, c.String("key"))
		if errors.Is(err, errNoSuchKey) && c.Has("default") {
			return c.Value("default"), nil
		}
		return starlark.String(text), err
	},
}

var errNoSuchKey = errors.New("has no key")

func textOf(secret *kube.Object, key string) (string, error) {
	name := secret.Get("kind").Str + " " + secret.String()
	if !isSecret(secret.JSON) {
		return "", fmt.Errorf("%s is not a Secret", name)
	}
	if plain := rawjson.Member(secret.Get("stringData"), key); plain.Exists() {
		return plain.Str, nil
	}
	encoded := rawjson.Member(secret.Get("data"), key)
	if !encoded.Exists() {
		return "", fmt.Errorf("%s %w %q%s", name, errNoSuchKey, key, spell.Hint(key, slices.Sorted(maps.Keys(secret.Get("data").Map()))))
	}
	text, err := input.Read(name+": "+key, base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded.Str)))
	if err != nil {
		return "", fmt.Errorf("%w; base64.decode gives a value's bytes", err)
	}
	return text, nil
}

func isSecret(text string) bool {
	return gjson.Get(text, "kind").Str == "Secret" && cmp.Or(gjson.Get(text, "apiVersion").Str, "v1") == "v1"
}

var secretSeed = maphash.MakeSeed()

// noteIfSecret has to see each object that a script is given, so that no error shows a Secret's values.
func noteIfSecret(text string) {
	if !isSecret(text) {
		return
	}
	data := gjson.Get(text, "data")
	secrets.Note(strconv.FormatUint(maphash.String(secretSeed, data.Raw), 16), len(text), func() (values []string) {
		for _, encoded := range data.Map() {
			decoded, _ := base64.StdEncoding.DecodeString(encoded.Str) // the server has checked it
			values = append(values, encoded.Str, string(decoded))
		}
		return values
	})
}

// discloseAddress lets errors name a cluster whose kubeconfig came from a Secret.
func discloseAddress(client *kube.Client) {
	secrets.Disclose(client.Cluster())
	if address, err := url.Parse(client.Cluster()); err == nil {
		secrets.Disclose(address.Host)
	}
}
