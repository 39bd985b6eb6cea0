package k8smod_test

import (
	"testing"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
