package starlib

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
	"kite/runtime"
)

var urlType = runtime.Text("url", func(text string) error {
	_, err := parseURL(text)
	return err
})

// parseURL does not repeat the text in its error, since a URL can be a credential.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("want a valid URL that starts with http:// or https://")
	}
	return u, nil
}

var escapeBuiltin = &runtime.Builtin{
	Name: "escape", Doc: "Returns text or an int in a form that stays one segment of a URL's path, or one value of its query.",
	Params: []runtime.Param{segmentType.Arg("text")},
	Effect: runtime.Pure, Returns: runtime.Shape{Form: runtime.PlainText},
	Run: func(c *runtime.Call) (starlark.Value, error) {
		text := textArg(c, "text")
		if text == "" {
			return nil, errors.New("the text is empty, so the path would name the whole collection; give a query's values as params=")
		}
		if isDotSegment(text) {
			return nil, fmt.Errorf("%q cannot be escaped: a server reads it as a step in the path, however it is spelt", text)
		}
		return starlark.String(strings.ReplaceAll(url.QueryEscape(text), "+", "%20")), nil
	},
}

var segmentType = &runtime.Type{Name: "string | bytes | int", Check: func(v starlark.Value) error {
	switch v.(type) {
	case starlark.String, starlark.Bytes, starlark.Int, unknownReply:
		return nil
	}
	return runtime.WrongType(v, "string, bytes or int")
}}

func isDotSegment(text string) bool { return text == "." || text == ".." }

// withQuery adds to a URL's query, and leaves what it has as it is spelt.
func withQuery(u url.URL, query string) *url.URL {
	if u.RawQuery != "" && query != "" {
		u.RawQuery += "&"
	}
	u.RawQuery += query
	return &u
}

// fieldsOf reads the dict for a query or a form. A list repeats its name, and None leaves it out.
func fieldsOf(param string, items []starlark.Tuple) (url.Values, error) {
	fields := url.Values{}
	for _, item := range items {
		name, ok := item[0].(starlark.String)
		if !ok {
			return nil, fmt.Errorf("%s: a key: %w", param, runtime.WrongType(item[0], "string"))
		}
		values := []starlark.Value{item[1]}
		switch several := item[1].(type) {
		case starlark.NoneType:
			continue
		case *starlark.List, starlark.Tuple:
			values = slices.Collect(starlark.Elements(several.(starlark.Iterable)))
		}
		for _, value := range values {
			text, err := fieldText(value)
			if err != nil {
				return nil, fmt.Errorf("%s[%s]: %w", param, name, err)
			}
			fields.Add(string(name), text)
		}
	}
	return fields, nil
}

func fieldText(value starlark.Value) (string, error) {
	switch value := value.(type) {
	case starlark.String, starlark.Bytes, starlark.Int:
		return runtime.Display(value), nil
	case starlark.Float:
		return strconv.FormatFloat(float64(value), 'f', -1, 64), nil // few servers read 1e+07
	case starlark.Bool:
		return strings.ToLower(value.String()), nil
	case object.Convertible:
		if text, ok := value.JSONValue().(starlark.String); ok { // a time, a duration or a quantity
			return string(text), nil
		}
	}
	return "", runtime.WrongType(value, "text, a number, a bool or a list of those")
}

func headersArg(c *runtime.Call) (http.Header, error) {
	headers := http.Header{}
	for _, item := range c.Items("headers") {
		if err := cmp.Or(runtime.String.Check(item[0]), dataType.Check(item[1])); err != nil {
			return nil, fmt.Errorf("headers[%s]: %w", item[0], err)
		}
		// A token that was saved from a file or by echo ends in a newline.
		headers.Set(runtime.Display(item[0]), strings.TrimSpace(runtime.Display(item[1])))
	}
	return headers, nil
}

func checkOneBody(c *runtime.Call) error {
	if body := c.Value("body"); body != nil && body != starlark.None && c.Value("form") != nil {
		return errors.New("pass body or form, not both")
	}
	return nil
}

// bodyArg returns the body to send, and puts its type into headers.
func bodyArg(c *runtime.Call, headers http.Header) (string, error) {
	if c.Has("form") {
		headers.Set("Content-Type", "application/x-www-form-urlencoded")
		form, err := fieldsOf("form", c.Items("form"))
		return form.Encode(), err
	}
	switch value := c.Value("body"); value.(type) {
	case nil, starlark.NoneType:
		return "", nil
	case starlark.String, starlark.Bytes:
		return runtime.Display(value), nil
	default:
		headers.Set("Content-Type", "application/json")
		body, err := encodeJSON(value, "", "")
		if err != nil {
			return "", fmt.Errorf("body: %w", err)
		}
		return body, nil
	}
}
