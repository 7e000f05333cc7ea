//go:build unix

package outside

import (
	"os"
	"syscall"
)

// ownGroup also keeps a terminal's Ctrl-C from the program, which would look like its crashing.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) } // it is usually empty
