package kube

import (
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// An Error is a failed request. The apierrors.Is functions see through it.
type Error struct {
	message string
	cause   error
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.cause }

// Reason returns the server's code, such as "NotFound", or "" if it gave none.
func (e *Error) Reason() string { return string(apierrors.ReasonForError(e.cause)) }

var rbacRefusal = regexp.MustCompile(`cannot (\w+) resource "([^"]*)" in API group "([^"]*)"`)

// Explain wraps the error of a request, adding the rule that RBAC found missing.
func Explain(err error) *Error {
	e := &Error{message: err.Error(), cause: err}
	if m := rbacRefusal.FindStringSubmatch(e.message); m != nil && apierrors.IsForbidden(err) {
		e.message += fmt.Sprintf("; the missing RBAC rule is {apiGroups: [%q], resources: [%q], verbs: [%q]}", m[3], m[2], m[1])
	}
	return e
}

// NotFound returns the error that the server gives for an absent object.
func NotFound(res *Resource, key Key) error {
	return Explain(apierrors.NewNotFound(res.GroupResource(), key.Name))
}

// refused reports whether the server said that it did not carry out a request.
// After any other failure a write may or may not have happened.
func refused(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && status.ErrStatus.Code >= 400 && status.ErrStatus.Code < 500 && status.ErrStatus.Code != 408
}

// shortestSecret keeps redaction from blanking out every digit and letter.
const shortestSecret = 3

// redact removes a Secret's values, which validation and admission may echo,
// from a message about a write with the given body.
func redact(message, body string) string {
	var secrets []string
	var collect func(value gjson.Result)
	collect = func(value gjson.Result) {
		if value.Type == gjson.JSON {
			value.ForEach(func(_, item gjson.Result) bool { collect(item); return true })
			return
		}
		text := value.String()
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			decoded = nil
		}
		for _, form := range []string{text, string(decoded), base64.StdEncoding.EncodeToString([]byte(text))} {
			if len(form) >= shortestSecret && len(text) >= shortestSecret {
				quoted := strconv.Quote(form)
				secrets = append(secrets, form, quoted[1:len(quoted)-1])
			}
		}
	}
	for _, path := range []string{"data", "stringData", "#.value"} {
		collect(gjson.Get(body, path))
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		message = strings.ReplaceAll(message, secret, "***")
	}
	return message
}
