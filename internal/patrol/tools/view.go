package tools

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/redact"
)

// A Container is what an agent may know of one.
type Container struct {
	Name           string
	InScope        bool // a finding may be about it
	Status         string
	Health         string // empty unless it runs and has a healthcheck
	HasHealthcheck bool
	ExitCode       int
	Signalled      bool // by that code
	RestartCount   int  // or 0 once it has stayed up for a while
	RestartPolicy  string
	OOMKilled      bool
	Flapping       bool
	CPUs           float64  // its limit, or 0
	MemoryMiB      int      // likewise
	LastCheck      string   // what its last healthcheck said, if that failed; only inspect_container gives it
	Detached       bool     // it should be on a network, and is on none
	RefersTo       []string // the containers that its command, healthcheck, environment or Compose labels name
	Capabilities   []string

	Line  string   // its state, as the text output gives it
	Signs []string // the phrases of Line that show something wrong
}

// OwnLabels starts the labels by which Thymus knows its own objects. Agents never see them.
const OwnLabels = "io.thymus."

// CampaignLabel is on every object that qualification creates.
const CampaignLabel = OwnLabels + "campaign"

func (b *Toolbox) view(c *docker.Container, others Directory) Container {
	v := Container{
		Name: c.Name, InScope: b.InScope(c.Name), Status: c.Status, HasHealthcheck: c.Healthcheck != nil,
		ExitCode: c.ExitCode, Signalled: c.Signalled(), RestartCount: c.RecentRestarts(b.Host.Now()), RestartPolicy: c.RestartPolicy, OOMKilled: c.OOMKilled, CPUs: float64(c.Limits.NanoCPUs) / 1e9, MemoryMiB: int(c.Limits.Memory >> 20),
		Flapping: c.Flapping(), Detached: c.Detached(), RefersTo: others.References(c), Capabilities: govern.Advertised(c),
	}
	var phrases []string
	say := func(applies, wrong bool, format string, args ...any) {
		if !applies {
			return
		}
		phrases = append(phrases, fmt.Sprintf(format, args...))
		if wrong {
			v.Signs = append(v.Signs, phrases[len(phrases)-1])
		}
	}
	running := c.Status == "running"
	if running {
		v.Health = c.Health
	}
	say(true, !running, "%s", c.Status)
	say(c.Status == "exited" || c.Status == "restarting" || c.StartError != "", c.ExitCode != 0, "exit code %d", c.ExitCode)
	say(c.OOMKilled, true, "killed for lack of memory")
	say(v.Health != "", v.Health == "unhealthy", "%s", v.Health)
	say(v.Flapping, true, "flapping")
	say(running && c.Healthcheck == nil, false, "no healthcheck")
	say(v.RestartCount > 0, true, "restart count %d", v.RestartCount)
	say(v.Detached, true, "on no network")
	v.Line = c.Name + ": " + strings.Join(phrases, ", ")
	return v
}

const maxLabels = 20

// details quotes whatever the container's author wrote, so that it cannot pass for a line of ours. Only
// that is masked: a password such as "running" must not hide a state.
func (b *Toolbox) details(c *docker.Container, v *Container, secrets redact.Masker) (text string, signs []string) {
	lines := []string{v.Line, fmt.Sprintf("image: %.200q", c.Image), fmt.Sprintf("command: %.400q", strings.Join(secrets.Arguments(c.Command), " ")), "restart policy: " + c.RestartPolicy}
	lines, signs = append(lines, "limits: "+limits(c.Limits)), slices.Clone(v.Signs)
	if c.StartError != "" {
		lines = append(lines, fmt.Sprintf("could not be started: %.400q", secrets.Mask(c.StartError)))
	}
	if h := c.Healthcheck; h != nil {
		lines = append(lines, fmt.Sprintf("healthcheck: %.300q every %s", secrets.Mask(h.Exec), h.Interval))
	}
	if n := len(c.Probes); n > 0 && v.Health != "" {
		last := c.Probes[n-1]
		outcome, said := "last healthcheck passed", secrets.Mask(strings.TrimSpace(last.Output))
		if last.ExitCode != 0 {
			outcome = fmt.Sprintf("last healthcheck failed with status %d", last.ExitCode)
			signs, v.LastCheck = append(signs, "healthcheck failed"), fmt.Sprintf("%.300s", said)
		}
		lines = append(lines, fmt.Sprintf("%s: %.300q", outcome, said))
	}
	lines = append(lines, "refers to: "+listOrNone(v.RefersTo), "capabilities: "+listOrNone(v.Capabilities))
	lines = append(lines, b.environment(c, secrets)...)
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Labels)), func(key string) bool { return strings.HasPrefix(key, OwnLabels) })
	for _, key := range keys[:min(len(keys), maxLabels)] {
		lines = append(lines, fmt.Sprintf("label %.100q: %.200q", key, secrets.Label(key, c.Labels[key])))
	}
	return strings.Join(lines, "\n"), signs
}

func limits(l docker.Limits) string {
	var set []string
	for _, limit := range []struct {
		amount float64
		unit   string
	}{{float64(l.Memory >> 20), "MiB"}, {float64(l.NanoCPUs) / 1e9, "CPUs"}, {float64(l.Processes), "processes"}} {
		if limit.amount > 0 {
			set = append(set, fmt.Sprintf("%g %s", limit.amount, limit.unit))
		}
	}
	return listOrNone(set)
}

func (b *Toolbox) environment(c *docker.Container, secrets redact.Masker) (lines []string) {
	var withheld []string
	for _, variable := range c.Env {
		if name, value, _ := strings.Cut(variable, "="); slices.Contains(b.ShownEnv, name) {
			lines = append(lines, fmt.Sprintf("variable %.100q: %.200q", name, secrets.Label(name, value)))
		} else {
			withheld = append(withheld, name)
		}
	}
	if len(withheld) > 0 {
		lines = append(lines, fmt.Sprintf("variables withheld: %.400q", secrets.Mask(strings.Join(withheld, " "))))
	}
	return lines
}

func listOrNone(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}
