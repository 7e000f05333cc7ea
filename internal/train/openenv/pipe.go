package openenv

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// ServePipe holds one session, until in ends. Its messages are a socket's, one to a line.
func ServePipe(in io.Reader, out io.Writer, spec Spec) error {
	s := newServer(spec, Options{MaxSessions: 1, IdleTimeout: DefaultIdleTimeout})
	session, err := s.sessions.create("")
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, MaxMessageBytes+1)
	var reply []byte
	for lines.Scan() {
		if reply, err = s.answer(session, reply[:0], lines.Bytes()); errors.Is(err, errGoodbye) {
			return nil
		}
		reply = append(reply, '\n')
		if _, err := out.Write(reply); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is over the limit of %d MiB", MaxMessageBytes>>20)
	}
	return lines.Err()
}
