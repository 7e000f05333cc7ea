package outside

import "syscall"

// ownGroup also keeps a terminal's Ctrl-C from the program, which would look like its crashing. The program dies if Thymus is killed.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
