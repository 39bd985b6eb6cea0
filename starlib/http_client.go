package starlib

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/base/hosts"
	"kite/internal/base/secrets"
	"kite/internal/base/webclient"
	"kite/runtime"
)

var clientClass = &runtime.Class{
	Name: "http.client",
	Doc:  "A client for one API. A `path` is added to its `base_url`, or is a whole URL on the same server.",
	Methods: requestBuiltins([]runtime.Param{runtime.String.Default("path", starlark.String(""))}, func(c *runtime.Call) (to destination, err error) {
		to = runtime.DataOf[destination](c)
		to.url, err = resolve(to.url, c.String("path"))
		return to, err
	}),
}

// clientBuiltin needs no permission, so that a test can load a script whose top level makes a client.
func clientBuiltin(pool *webclient.Pool) *runtime.Builtin {
	return &runtime.Builtin{
		Name: "client",
		Doc: "Returns an `http.client`; equal settings share their connections and their token. `ca`, `cert` and `key` are PEM text. " +
			"`oauth2` has `token_url`, `client_id`, `client_secret` and optionally `scopes` and `params`. " +
			"Retries honour Retry-After, and pause for `max_wait` in all.",
		Params: []runtime.Param{urlType.Arg("base_url")},
		Keywords: []runtime.Param{
			runtime.Dict.Opt("headers"), runtime.Duration.Default("timeout", starlark.String(defaultHTTPTimeout.String())),
			dataType.Opt("ca"), dataType.Opt("cert"), dataType.Opt("key"), runtime.Dict.Opt("oauth2"),
			runtime.IntRange(0, 100).Default("retries", starlark.MakeInt(3)), runtime.Duration.Default("max_wait", starlark.String("5s")),
		},
		Effect: runtime.MakesClient, Returns: runtime.Shape{Form: runtime.InstanceOf, Class: clientClass},
		Run: func(c *runtime.Call) (starlark.Value, error) { return newClient(c, pool) },
	}
}

func newClient(c *runtime.Call, pool *webclient.Pool) (starlark.Value, error) {
	settings, err := clientSettings(c)
	if err != nil {
		return nil, err
	}
	to := destination{
		url: settings.Home, timeout: cmp.Or(c.Duration("timeout"), defaultHTTPTimeout),
		retries: webclient.Retries{Count: c.Int("retries"), MaxWait: c.Duration("max_wait")},
	}
	if to.headers, err = headersArg(c); err != nil {
		return nil, err
	}
	if authorization := strings.Fields(to.headers.Get("Authorization")); len(authorization) > 0 {
		if settings.OAuth2 != nil {
			return nil, errors.New("pass oauth2 or an Authorization header, not both")
		}
		secrets.NoteValue(authorization[len(authorization)-1])
	}
	if to.client, err = pool.Client(settings); err != nil {
		return nil, err
	}
	return runtime.NewInstance(clientClass, to, nil), nil
}

func clientSettings(c *runtime.Call) (settings webclient.Settings, err error) {
	settings.Home, _ = parseURL(c.String("base_url")) // its type has checked it
	discloseServer(settings.Home)
	if c.Has("cert") != c.Has("key") {
		return settings, errors.New("pass both cert and key, or neither")
	}
	var problems [3]error
	settings.CA, problems[0] = pemArg(c, "ca", settings.Home)
	settings.Cert, problems[1] = pemArg(c, "cert", settings.Home)
	settings.Key, problems[2] = pemArg(c, "key", settings.Home)
	if err = cmp.Or(problems[:]...); err != nil || !c.Has("oauth2") {
		return settings, err
	}
	if settings.OAuth2, err = oauth2Arg(c.Items("oauth2")); err != nil {
		return settings, fmt.Errorf("oauth2: %w", err)
	}
	return settings, nil
}

// pemArg refuses what would leave the connection less safe than the script thinks.
func pemArg(c *runtime.Call, name string, home *url.URL) (string, error) {
	if !c.Has(name) {
		return "", nil
	}
	text := strings.TrimPrefix(textArg(c, name), "\ufeff")
	switch {
	case text == "":
		return "", fmt.Errorf("%s is empty", name)
	case home.Scheme != "https":
		return "", fmt.Errorf("%s needs a base_url that starts with https://", name)
	}
	return text, nil
}

// discloseServer lets errors name a server whose URL came from a Secret.
func discloseServer(u *url.URL) {
	secrets.Disclose(webclient.Server(u))
	secrets.Disclose(u.Host)
}

// oauth2Keys checks the dict as it would a call's keywords.
var oauth2Keys = &runtime.Builtin{Keywords: []runtime.Param{
	urlType.Arg("token_url"), runtime.String.Arg("client_id"), runtime.String.Arg("client_secret"),
	runtime.Strings.Opt("scopes"), runtime.Dict.Opt("params"),
}}

func oauth2Arg(items []starlark.Tuple) (*webclient.OAuth2, error) {
	for _, item := range items {
		if err := runtime.String.Check(item[0]); err != nil {
			return nil, fmt.Errorf("a key: %w", err)
		}
	}
	keys, err := oauth2Keys.Bind(nil, items)
	if err != nil {
		return nil, err
	}
	// A value that was saved from a file or by echo ends in a newline.
	settings := &webclient.OAuth2{
		ClientID: strings.TrimSpace(keys.String("client_id")), ClientSecret: strings.TrimSpace(keys.String("client_secret")), Scopes: keys.Strings("scopes"),
	}
	settings.TokenURL, _ = parseURL(keys.String("token_url")) // its type has checked it
	discloseServer(settings.TokenURL)
	settings.Params, err = fieldsOf("params", keys.Items("params"))
	return settings, err
}

// resolve keeps a client's requests, and so its credentials, on its own server.
func resolve(base *url.URL, path string) (*url.URL, error) {
	if path == "" {
		return base, nil
	}
	if whole, err := parseURL(path); err == nil {
		if !hosts.SameServer(base, whole) {
			return nil, fmt.Errorf("path: %s is not the client's server, %s", webclient.Server(whole), webclient.Server(base))
		}
		return whole, nil
	}
	root := url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host, Path: base.Path, RawPath: base.RawPath}
	joined, err := url.Parse(strings.TrimSuffix(root.String(), "/") + "/" + strings.TrimPrefix(path, "/"))
	if err != nil || strings.Contains(path, "#") || slices.ContainsFunc(strings.Split(joined.EscapedPath(), "/"), isDotSegment) {
		return nil, errors.New("path: want a valid path with no #, . or .. in it; http.escape makes a value fit")
	}
	query := joined.RawQuery
	joined.RawQuery = base.RawQuery
	return withQuery(*joined, query), nil
}
