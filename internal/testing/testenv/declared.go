package testenv

import "os"

// AuditVariable makes a kite end, with status 70, at a request that neither the running
// builtin nor the engine declares. It is set for each test and for the processes that it starts.
const AuditVariable = "KITE_TEST_AUDIT"

// Importing the package is enough, so that no test can forget it.
func init() {
	if err := os.Setenv(AuditVariable, "1"); err != nil {
		panic(err)
	}
}
