package testenv_test

import (
	"testing"

	"kite/internal/testing/testenv"
)

func TestProcessHasItsOwnStreamsAndIdentity(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	help := env.Start(testenv.Command{Args: []string{"cluster", "--help"}})
	help.WaitExit(0)
	must(t, testenv.Equal("the count of a heading", help.Count("Examples:"), 1))
	must(t, testenv.Equal("the standard error", help.Stderr(), ""))
	must(t, testenv.Equal("the requests", help.Requests(), ""))

	limited := env.Start(testenv.Command{Args: []string{"cluster", "--help"}, Token: env.Token("default")})
	must(t, testenv.Equal("the user", limited.User, "system:serviceaccount:"+env.Namespace+":default"))
	if set(t.Context(), configMaps(env, limited.Identity), "1") == nil {
		t.Error("a ServiceAccount with no rights could write")
	}
	must(t, testenv.Equal("refusals", len(limited.Requests().Code(403)), 1))
}
