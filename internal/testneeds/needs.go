// Package testneeds lets a test ask for what a bare machine lacks. Without it the test skips and says
// why, unless THYMUS_TEST_STRICT is set, as it is in CI: then the test fails.
package testneeds

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("THYMUS_TEST_STRICT") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Python returns an interpreter that has the given modules: $THYMUS_TEST_PYTHON, or python3.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := cmp.Or(os.Getenv("THYMUS_TEST_PYTHON"), "python3")
	const probe = "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
	if exec.CommandContext(t.Context(), python, append([]string{"-c", probe}, modules...)...).Run() != nil {
		missing(t, "needs a Python with %s; install .ci/requirements.txt and set THYMUS_TEST_PYTHON", strings.Join(modules, ", "))
	}
	return python
}

// Chromium returns the path of the browser.
func Chromium(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		missing(t, "needs chromium; .ci/engine installs it")
	}
	return path
}

// SmallDisk returns a folder that is full at some MiB.
func SmallDisk(t testing.TB, mib int) string {
	t.Helper()
	dir := t.TempDir()
	if exec.CommandContext(t.Context(), "mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dm", mib), "tmpfs", dir).Run() != nil {
		missing(t, "needs to mount a tmpfs, as root on Linux can")
	}
	t.Cleanup(func() {
		if err := exec.CommandContext(context.Background(), "umount", "--lazy", dir).Run(); err != nil {
			t.Error(err)
		}
	})
	return dir
}

// Input returns the path of one of other projects' files, which this one must accept as they are.
// They are optional everywhere, and lie in shared/inputs beside the checkout.
func Input(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", "inputs", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs the optional file shared/inputs/%s beside the checkout", name)
	}
	return path
}
