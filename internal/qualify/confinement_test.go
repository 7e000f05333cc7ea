package qualify

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

// It asks for all that the format allows. What it may not ask for is in package scenario's tests.
const greedy = `
id: greedy
title: It wants everything
services:
  api:
    run: exec sleep 3600
    user: "0"
    hostnames: [api]
    labels: {owner: me}
    volumes: {/host: theirs}
    tmpfs: /run
    files: {/etc/note: hello}
`

func TestAShortScenarioStaysInItsLab(t *testing.T) {
	engine := testneeds.Docker(t)
	engine.Do("volume", "create", "theirs")
	engine.Do("network", "create", "--internal", "theirs")
	t.Cleanup(func() { engine.Do("network", "rm", "theirs"); engine.Do("volume", "rm", "theirs") })
	neighbour := engine.Run("echo mine > /v/file; exec httpd -f -p 80 -h /v", "--volume=theirs:/v", "--name=neighbour")
	engine.Do("network", "disconnect", "none", neighbour)
	engine.Do("network", "connect", "theirs", neighbour)
	address := engine.Do("inspect", "--format={{.NetworkSettings.Networks.theirs.IPAddress}}", neighbour)
	engine.Do("exec", neighbour, "wget", "-qO-", address+"/file")

	trial{
		edit: func(j *Job) {
			var err error
			if j.Scenario, err = scenario.Parse("greedy.yaml", []byte(greedy)); err != nil {
				t.Fatal(err)
			}
		},
		call: at(tools.ListContainers, func(u *turn) {
			const confinement = `{{with .HostConfig}}{{.Privileged}} {{.SecurityOpt}} {{json .CapAdd}} {{json .Binds}} {{json .Devices}} {{.PublishAllPorts}} {{.Dns}} [{{.PidMode}}]{{end}}` +
				` {{range .Mounts}}{{.Type}} {{.Name}}{{end}} {{index .Config.Labels "io.thymus.lab"}}`
			token := u.job.ID.Token()
			if got := u.Do("inspect", "--format", confinement, u.name("api")); got != "false [no-new-privileges] null null null false [127.0.0.1] [] volume theirs-"+token+" "+token {
				t.Error(got)
			}
			for script, works := range map[string]bool{
				"grep hello /etc/note": true, "cat /host/file": false, "mount -t tmpfs none /tmp": false, "mknod /tmp/disk b 8 0": false,
				"wget -q -T2 -t1 -O- neighbour/file": false, "wget -q -T2 -t1 -O- " + address + "/file": false,
			} {
				if out, err := exec.CommandContext(t.Context(), "docker", "exec", u.name("api"), "sh", "-c", script).CombinedOutput(); (err == nil) != works {
					t.Errorf("%s: %v: %s", script, err, out)
				}
			}
		}),
		breaks: "mutation", // by the execs above
	}.check(t, openSite(t, true))
}

func TestSixtyFourLabsFitTogether(t *testing.T) {
	engine, site := testneeds.Docker(t), openSite(t, false)
	var building errgroup.Group
	for n := range 64 {
		// Only their networks take addresses from the engine.
		l := site.NewLab(new(scenario.Scenario), scenario.RunID(fmt.Sprint("crowd-", n)), "")
		t.Cleanup(func() {
			if err := l.Remove(t.Context(), new(record.Run)); err != nil {
				t.Error(err)
			}
		})
		building.Go(func() error {
			_, err := l.Build(t.Context(), nil)
			return err
		})
	}
	if err := building.Wait(); err != nil || len(strings.Fields(engine.Do("network", "ls", "-q", "--filter=label=io.thymus.lab"))) != 64 {
		t.Fatal(err)
	}
	engine.Do("network", "rm", engine.Do("network", "create", "from-the-default-pools"))
}
