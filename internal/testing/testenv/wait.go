package testenv

import (
	"errors"
	"fmt"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Timeout bounds every wait. It is long because only a failing test reaches it.
const Timeout = 90 * time.Second

// Eventually calls condition until it returns nil, and fails with its last error after [Timeout].
func Eventually(t testing.TB, condition func() error) {
	t.Helper()
	check(t, poll(condition))
}

// Equal returns an error unless got and want print alike. It suits [Eventually].
func Equal(what string, got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("%s is %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
	return nil
}

// hopeless marks an error that more waiting cannot cure.
type hopeless struct{ error }

func poll(condition func() error) error {
	deadline := time.Now().Add(Timeout)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := condition()
		if err == nil || errors.As(err, &hopeless{}) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", Timeout, err)
		}
		time.Sleep(pause)
	}
}

// WaitFor waits until the object exists and its value at path prints like want. An absent value prints as "".
func (e *Env) WaitFor(kind, name, path string, want any) Object {
	e.t.Helper()
	var object Object
	Eventually(e.t, func() (err error) {
		if object, err = e.TryGet(kind, name); err != nil {
			return err
		}
		return Equal(fmt.Sprintf("%s of %s %s", path, kind, name), object.Str(path), want)
	})
	return object
}

// WaitExists waits until the object exists.
func (e *Env) WaitExists(kind, name string) Object {
	e.t.Helper()
	return e.WaitFor(kind, name, "metadata.name", name)
}

// WaitGone waits until the object does not exist.
func (e *Env) WaitGone(kind, name string) {
	e.t.Helper()
	Eventually(e.t, func() error {
		object, err := e.TryGet(kind, name)
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil {
			return err
		}
		return fmt.Errorf("%s %s still exists: %s", kind, name, object.Get("metadata.{deletionTimestamp,finalizers,ownerReferences}"))
	})
}
