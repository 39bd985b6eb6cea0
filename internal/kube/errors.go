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
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/base/hosts"
)

// An Error is a failed request. The apierrors.Is functions see through it.
type Error struct {
	message string
	cause   error
	// retried says that cause is the answer to a repetition of the request.
	retried bool
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.cause }

// Reason returns the server's code, such as "NotFound", or "" if it gave none.
func (e *Error) Reason() string {
	if denied, ok := errors.AsType[*hosts.DeniedError](e.cause); ok {
		return denied.Reason()
	}
	return string(apierrors.ReasonForError(e.cause))
}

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

// InDoubt reports whether a write that failed may have happened, or yet happen:
// that is, unless the server refused its only attempt.
func InDoubt(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok && e.retried {
		return true
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return !ok || status.ErrStatus.Code < 400 || status.ErrStatus.Code >= 500 || status.ErrStatus.Code == 408
}

// NamespaceIsTerminating reports whether that is why an object could not be created.
func NamespaceIsTerminating(err error) bool {
	return apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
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
