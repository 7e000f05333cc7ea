package openenv_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/thymus-ops/thymus/internal/testneeds"
)

func TestWithTheStockPythonPackage(t *testing.T) {
	python := testneeds.Python(t, "openenv", "pytest")
	cmd := exec.CommandContext(t.Context(), python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "testdata/test_stock.py")
	cmd.Env = append(os.Environ(),
		"SERVER=http://"+serve(t).address,
		"SMALL_SERVER=http://"+serve(t, capacity(1)).address,
		"GUARDED_SERVER=http://"+serve(t, func(c *setup) { c.Token = "sesame" }).address)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
