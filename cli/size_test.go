package cli

import (
	"bytes"
	"os"
	"testing"

	"kite/internal/testing/testenv"
)

// One reachable reflect.Value.MethodByName, as in text/template, makes the linker
// keep every exported method, and each running kite pays for them in memory.
func TestUnusedMethodsAreNotLinked(t *testing.T) {
	t.Parallel()
	program, err := os.ReadFile(testenv.Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	const used, unused = "k8s.io/api/core/v1.(*Pod).DeepCopyObject", "k8s.io/api/core/v1.Pod.SwaggerDoc"
	if !bytes.Contains(program, []byte(used)) {
		t.Fatalf("the program does not name %s, so it cannot be searched for methods", used)
	}
	if bytes.Contains(program, []byte(unused)) {
		t.Errorf("%s is linked; to find the cause: go build -ldflags=-dumpdep ./cmd/kite 2>&1 | grep -m1 '<ReflectMethod>'", unused)
	}
}
