package testneeds

import (
	"net"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A TemporalServer is one test's own.
type TemporalServer struct {
	Address  string
	Database string // its file

	t       testing.TB
	process *exec.Cmd
}

// Temporal starts a development server, which ends with the test.
func Temporal(t testing.TB) *TemporalServer {
	t.Helper()
	if _, err := exec.LookPath("temporal"); err != nil {
		missing(t, "needs the temporal command; .ci/run installs it")
	}
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err == nil {
		err = free.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &TemporalServer{Address: free.Addr().String(), Database: filepath.Join(t.TempDir(), "temporal.db"), t: t}
	s.Start()
	t.Cleanup(s.Kill)
	return s
}

// Start waits until the server answers.
func (s *TemporalServer) Start() {
	s.t.Helper()
	_, port, _ := net.SplitHostPort(s.Address) // a listener gave it
	s.process = exec.CommandContext(s.t.Context(), "temporal", "server", "start-dev", "--headless", "--port", port, "--db-filename", s.Database)
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); s.command("workflow", "count").Run() != nil; time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("Temporal never answered at", s.Address)
		}
	}
}

// Kill gives the server no time to finish anything.
func (s *TemporalServer) Kill() {
	_ = s.process.Process.Kill() // it may have ended
	_ = s.process.Wait()
}

func (s *TemporalServer) command(args ...string) *exec.Cmd {
	return exec.CommandContext(s.t.Context(), "temporal", append(args, "--address", s.Address)...)
}

// Do runs the temporal command, and returns its output.
func (s *TemporalServer) Do(args ...string) string {
	s.t.Helper()
	out, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.t.Errorf("temporal %s: %v: %s", args, err, out)
	}
	return string(out)
}
