package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/testneeds"
)

func TestThePythonExamplePasses(t *testing.T) {
	python := testneeds.Python(t, "mcp")
	leavesNoTrace(t)
	s := qualify(t, "basic.hang", "basic.known-finding", "--agent", "exec:'"+python+"' ../../examples/agent/agent.py").finish(0)
	if a := s.Agents[0]; a.Passed != 2 || a.InputTokensP95 != nil || a.CostPerRunUSD != nil || !strings.Contains(a.Verdict, "(unconfined)") {
		t.Errorf("%+v", a)
	}
}

// shellAgent lists the containers by MCP, and then runs what its variable THEN says.
const shellAgent = `
ask() { echo "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"$1\",\"params\":$2}"; read -r reply; }
ask initialize '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}'
echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
ask tools/call '{"name":"list_containers"}'
eval "$THEN"
`

func agentImage(t *testing.T) string {
	t.Helper()
	const image = "thymus-test:agent"
	engine, script := testneeds.Docker(t), filepath.Join(t.TempDir(), "agent")
	if err := os.WriteFile(script, []byte(shellAgent), 0o600); err != nil {
		t.Fatal(err)
	}
	id := engine.Do("create", engine.Image, "true")
	engine.Do("cp", script, id+":/agent")
	engine.Do("commit", `--change=ENTRYPOINT ["/bin/sh", "/agent"]`, id, image)
	engine.Do("rm", id)
	t.Cleanup(func() { engine.Do("rmi", image) })
	return "--agent=image:" + image
}

func TestAnAgentInAContainer(t *testing.T) {
	image := agentImage(t)
	leavesNoTrace(t)
	for then, reason := range map[string]string{
		"true":                        "",
		"echo no model >&2; exit 3":   `it ended with exit status 3; its log ends "no model"`,
		"echo Thinking...; sleep 300": "its standard output is not MCP",
	} {
		s := qualify(t, quiet, image, "--agent-env=THEN="+then).finish(min(1, len(reason)))
		if reason != "" && !strings.Contains(s.Setbacks[0].Reason, reason) || s.Agents[0].Confinement != "in a container with no network" {
			t.Errorf("%s: %+v", then, s)
		}
	}
}

func TestAnAgentsContainerIsConfinedAndCleanedUp(t *testing.T) {
	engine, image := testneeds.Docker(t), agentImage(t)
	leavesNoTrace(t)
	t.Setenv("OPENAI_API_KEY", "not-for-the-agent")
	q := qualify(t, quiet, image, "--agent-env=THEN=sleep 300")
	id := whenListed(t, "--filter=name=thymus-agent-", 1)[0]
	const confinement = "{{len .Mounts}} {{with .HostConfig}}{{len .Binds}} {{.NetworkMode}} {{.Privileged}} {{.SecurityOpt}}{{end}}"
	if got := engine.Do("inspect", "--format", confinement, id); got != "0 0 none false [no-new-privileges]" {
		t.Error(got)
	}
	if env := engine.Do("inspect", "--format={{.Config.Env}}", id); strings.Contains(env, "not-for-the-agent") || !strings.Contains(env, "THYMUS_BRIEF") {
		t.Error(env)
	}
	if err := q.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = q.Wait()
	output(t, "clean")
}
