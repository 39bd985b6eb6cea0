package k8smod

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/engine/control"
	"kite/internal/engine/receiver"
	"kite/internal/kube"
	"kite/runtime"
)

// secretType takes a value, several, or the place of one in a Secret. Its errors never quote a value.
var secretType = &runtime.Type{Name: `string | list | {"secret", "key"}`, Check: func(v starlark.Value) (err error) {
	if place, ok := v.(starlark.IterableMapping); ok {
		_, err = readSource(place, "")
	} else {
		_, err = readSecrets(v)
	}
	return err
}}

func readSecrets(v starlark.Value) (values []string, _ error) {
	items, isList := sequence(v)
	if !isList {
		items = []starlark.Value{v}
	}
	for _, item := range items {
		var value string
		switch item := item.(type) {
		case starlark.String:
			value = string(item)
		case starlark.Bytes:
			value = string(item)
		default:
			return nil, runtime.WrongType(item, "string or bytes")
		}
		if receiver.Trim(value) == "" {
			return nil, errors.New("is empty, so anyone could call")
		}
		values = append(values, value)
	}
	if len(values) == 0 {
		return nil, errors.New("the list is empty, so nobody could call")
	}
	return values, nil
}

var errNoSource = errors.New(`want {"secret": NAME, "key": KEY}, perhaps with "namespace", all of them strings known at the start`)

func readSource(place starlark.IterableMapping, defaultNamespace string) (from receiver.Source, _ error) {
	fields := map[starlark.Value]*string{
		starlark.String("secret"): &from.Secret.Name, starlark.String("key"): &from.Key, starlark.String("namespace"): &from.Secret.Namespace,
	}
	for _, item := range place.Items() {
		name, _ := item[0].(starlark.String)
		text, isText := item[1].(starlark.String)
		if fields[name] == nil || !isText {
			return from, errNoSource
		}
		*fields[name] = string(text)
	}
	if from.Secret.Name == "" || from.Key == "" {
		return from, errNoSource
	}
	if problems := validation.IsDNS1123Subdomain(from.Secret.Name); len(problems) > 0 {
		return from, fmt.Errorf(`"secret" is not a Secret's name: %s`, problems[0])
	}
	from.Secret.Namespace = cmp.Or(from.Secret.Namespace, defaultNamespace)
	return from, nil
}

// ReceiverNeeds returns what it takes to follow the Secrets that a call of k8s.receiver names.
func ReceiverNeeds(c *runtime.Call, defaultNamespace string) (needs []control.Need) {
	for _, param := range []string{"token", "hmac_key"} {
		if place, ok := c.Value(param).(starlark.IterableMapping); ok {
			from, _ := readSource(place, defaultNamespace) // its type has checked it
			needs = append(needs, control.Need{Right: from.Right(), Why: param})
		}
	}
	return needs
}

// secrets returns what an argument of [secretType] stands for, or nil if it was left out.
func (k *K8s) secrets(following context.Context, c *runtime.Call, param string) (*receiver.Secrets, error) {
	if !c.Has(param) {
		return nil, nil
	}
	place, inSecret := c.Value(param).(starlark.IterableMapping)
	if !inSecret {
		values, err := readSecrets(c.Value(param))
		return receiver.NewSecrets(values...), err
	}
	client, err := k.Client(c)
	if err != nil {
		return nil, err
	}
	from, err := readSource(place, client.Namespace)
	if err != nil {
		return nil, err
	}
	return from.Follow(client.Declare(following, c.Builtin.Name, []kube.Right{from.Right()}), client, c.Host().Log())
}
