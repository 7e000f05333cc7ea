package cli

import (
	"context"
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/testneeds"
)

var wholeStack = flag.Bool("whole-stack", false, "prove the scenarios of every service of the Compose stack, which takes two minutes")

func TestARunningComposeStackBecomesScenarios(t *testing.T) {
	engine := testneeds.Stack(t)
	leavesNoTrace(t)
	compose := func(args ...string) {
		cmd := exec.CommandContext(context.WithoutCancel(t.Context()), "docker-compose", args...)
		cmd.Dir = "testdata/shop"
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
	t.Cleanup(func() { compose("down", "--volumes", "--timeout=0") })
	compose("up", "--detach")
	original := func() (state string) {
		for id := range strings.FieldsSeq(engine.Do("ps", "-aq", "--filter=label=com.docker.compose.project=shop")) {
			state += engine.Incarnation(id) + engine.Do("inspect", "--format={{len .NetworkSettings.Networks}}", id) + "\n"
		}
		return state
	}
	before, dir := original(), t.TempDir()
	project, err := filepath.Abs("testdata/shop")
	if err != nil || strings.Count(before, "running") != 4 {
		t.Fatal(err, before)
	}

	thymus := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "thymus", append(args, "--authorize-live-faults", "--authorize-remediation", "--allow-shared-host")...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	convert := []string{"scenario", "from-compose", filepath.Join(project, "compose.yaml"), "--copy", filepath.Join(project, "nginx.conf"), "--parallel=11"}
	said := ""
	if !*wholeStack {
		said = thymus(convert[0], convert[1], convert[2], "--without=app,web,db", "--out=part")
		convert = append(convert, "--unproven")
	}
	said += thymus(convert...)
	if files, _ := filepath.Glob(filepath.Join(dir, "thymus-scenarios", "*.yaml")); len(files) != 12 || !strings.Contains(said, "cache: left out cap_add") || strings.Contains(said, "  no: ") {
		t.Fatal(said)
	}
	said += thymus("qualify", "thymus-scenarios/shop.app.without-db.yaml", "thymus-scenarios/shop.cache.stopped.yaml")
	mustLack(t, said+readAll(t, dir), "canary-")
	if after := original(); after != before || strings.Contains(said, "not Thymus's") || strings.Contains(readAll(t, dir), "changed outside the lab") {
		t.Errorf("the stack was\n%sand is\n%s%s", before, after, said)
	}
}
