// Package python holds the immunoorg package for Python. Its one Go test runs that package's tests.
package python

import (
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "github.com/thymus-ops/thymus/internal/cli" // so that a change in the binary runs this again
	"github.com/thymus-ops/thymus/internal/testneeds"
)

func TestThePackageAsInstalledFromItsWheel(t *testing.T) {
	python, installed := testneeds.Python(t, "datasets", "gymnasium", "hatchling", "openenv", "pytest"), t.TempDir()
	for _, pattern := range []string{"*.py", "*/*.py", "../pyproject.toml", "../README.md", "../docs/*.md"} {
		files, _ := filepath.Glob(pattern) // the patterns are sound
		for _, file := range files {
			// Go's test cache knows only the files that the test itself has looked at.
			if _, err := os.Stat(file); err != nil {
				t.Fatal(err)
			}
		}
	}
	env := append(os.Environ(), "PYTHONPATH="+installed, "HF_DATASETS_CACHE="+t.TempDir())
	if build.Default.CgoEnabled {
		env = append(env, "CGO_ENABLED=1") // so that it shares the other tests' compiled packages
	}
	for _, arguments := range [][]string{
		{"pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--target", installed, ".."},
		{"pytest", "--quiet", "-p", "no:cacheprovider", "tests"},
	} {
		cmd := exec.CommandContext(t.Context(), python, append([]string{"-B", "-P", "-m"}, arguments...)...)
		cmd.Env = env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
}
