package kube

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"kite/internal/kube/rawjson"
)

// A Manifest is a desired object, with the resource and key that it belongs to.
type Manifest struct {
	Resource *Resource
	Key      Key
	JSON     string
}

// ResourceOf returns the resource of an object, by its apiVersion and kind, or
// by its kind alone if it has no apiVersion.
func (c *Client) ResourceOf(ctx context.Context, text string) (*Resource, error) {
	kind, apiVersion := gjson.Get(text, "kind").Str, gjson.Get(text, "apiVersion").Str
	switch {
	case kind == "":
		return nil, errors.New("the object has no kind")
	case strings.Contains(apiVersion, "/"):
		kind = apiVersion + "/" + kind
	case apiVersion != "":
		kind = "/" + apiVersion + "/" + kind
	}
	return c.Resolve(ctx, kind)
}

// Manifest prepares an object for writing. A namespaced one with no namespace of
// its own gets the given one. A Secret's stringData becomes data, because the
// server would not remove a stringData key that a later apply leaves out.
func (c *Client) Manifest(ctx context.Context, text, namespace string) (Manifest, error) {
	res, err := c.ResourceOf(ctx, text)
	if err != nil {
		return Manifest{}, err
	}
	if !gjson.Get(text, "apiVersion").Exists() {
		text = rawjson.Set(text, "apiVersion", rawjson.Quote(res.APIVersion()))
	}
	metadata := gjson.Get(text, "metadata")
	for _, field := range []string{"name", "namespace"} {
		if value := metadata.Get(field); value.Type != gjson.String && value.Type != gjson.Null {
			return Manifest{}, fmt.Errorf("%s: metadata.%s must be a string, not %s", res.Kind, field, value.Raw)
		}
	}
	for _, field := range []string{"labels", "annotations"} {
		if value := metadata.Get(field); !value.IsObject() && value.Type != gjson.Null {
			return Manifest{}, fmt.Errorf("%s: metadata.%s must be a dict", res.Kind, field)
		}
	}
	if own := metadata.Get("namespace").Str; own != "" {
		namespace = own
	}
	m := Manifest{Resource: res, Key: res.Key(namespace, metadata.Get("name").Str), JSON: text}
	if m.Key.Name == "" && metadata.Get("generateName").Str == "" {
		return Manifest{}, fmt.Errorf("%s has no metadata.name", res.Kind)
	}
	if metadata.Get("managedFields").Exists() {
		m.JSON = rawjson.Delete(m.JSON, "metadata.managedFields")
	}
	if !res.Namespaced && metadata.Get("namespace").Exists() {
		m.JSON = rawjson.Delete(m.JSON, "metadata.namespace")
	}
	if res.Is("", "secrets") {
		if m.JSON, err = foldStringData(m.JSON); err != nil {
			return Manifest{}, fmt.Errorf("%s: %w", res.Describe(m.Key), err)
		}
	}
	return m, nil
}

func foldStringData(secret string) (string, error) {
	plain := gjson.Get(secret, "stringData")
	if !plain.IsObject() {
		return secret, nil
	}
	data := rawMembers(gjson.Get(secret, "data"))
	for key, value := range plain.Map() {
		if value.Type != gjson.String {
			return "", fmt.Errorf("stringData.%s must be a string", key)
		}
		data[key] = json.RawMessage(rawjson.Quote(base64.StdEncoding.EncodeToString([]byte(value.Str))))
	}
	return rawjson.Set(rawjson.Delete(secret, "stringData"), "data", rawjson.Encode(data)), nil
}

func rawMembers(mapping gjson.Result) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	for key, value := range mapping.Map() {
		members[key] = json.RawMessage(value.Raw)
	}
	return members
}

// CanBeOwnedBy returns an error if the garbage collector would not honour owner:
// it would delete the object at once, or never.
func (m Manifest) CanBeOwnedBy(owner *Object) error {
	switch {
	case owner.UID == "":
		return errors.New("the owner has no metadata.uid; pass an object that was read from the cluster")
	case owner.Namespace == "" || owner.Namespace == m.Key.Namespace:
		return nil
	case m.Resource.Namespaced:
		return fmt.Errorf("%s cannot be owned from namespace %s: an owner must be in the same namespace", m.Resource.Describe(m.Key), owner.Namespace)
	}
	return fmt.Errorf("%s is cluster-scoped, so a namespaced object cannot own it", m.Resource.Describe(m.Key))
}

// WithController returns the owner references in refs with owner as their
// controller, or without owner if owned is false.
func WithController(refs gjson.Result, owner *Object, owned bool) string {
	list := []json.RawMessage{}
	for _, ref := range refs.Array() {
		if ref.Get("uid").Str != owner.UID {
			list = append(list, json.RawMessage(ref.Raw))
		}
	}
	if owned {
		list = append(list, json.RawMessage(rawjson.Encode(metav1.OwnerReference{
			APIVersion: owner.Get("apiVersion").Str, Kind: owner.Get("kind").Str, Name: owner.Name, UID: types.UID(owner.UID),
			Controller: ptr.To(true), BlockOwnerDeletion: ptr.To(true),
		})))
	}
	return rawjson.Encode(list)
}

// OwnedBy returns the manifest with owner as its controller.
func (m Manifest) OwnedBy(owner *Object) Manifest {
	const path = "metadata.ownerReferences"
	m.JSON = rawjson.Set(m.JSON, path, WithController(gjson.Get(m.JSON, path), owner, true))
	return m
}
