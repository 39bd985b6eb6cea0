package testenv

import "syscall"

// childAttributes ends a child even when the test binary times out and runs no cleanup.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
