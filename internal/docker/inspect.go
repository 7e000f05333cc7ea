package docker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

// A Container is what the engine reports of one at a moment.
type Container struct {
	ID, Name       string
	Image, ImageID string
	Command        []string
	Env            []string
	Labels         map[string]string

	Status        string // created, running, paused, restarting, removing, exited or dead
	Running       bool   // true while paused or restarting, too
	ExitCode      int
	OOMKilled     bool
	StartError    string // why the engine could not start it
	CreatedAt     time.Time
	StartedAt     time.Time
	FinishedAt    time.Time
	RestartCount  int
	RestartPolicy string // no, always, unless-stopped or on-failure
	MaxRestarts   int    // under on-failure, or 0 for no limit
	AutoRemove    bool   // the engine removes it once it stops
	Limits        Limits

	Healthcheck *Healthcheck // or nil
	Health      string       // starting, healthy, unhealthy, or empty without a healthcheck
	Probes      []Probe      // the last few, oldest first

	Networks    []string
	Aliases     []string // other names that it answers to, or did before it was detached
	HomeNetwork string   // that it was created on, or empty if it was to do without one of its own
	terminal    bool
}

// Compose's labels hold a container's project, the name by which others reach it, and those of the services that it needs.
const (
	ProjectLabel   = "com.docker.compose.project"
	ServiceLabel   = "com.docker.compose.service"
	DependsOnLabel = "com.docker.compose.depends_on"
	oneOffLabel    = "com.docker.compose.oneoff" // compose run does not answer to its service's name
)

// Detached reports whether it should be on a network, and is on none.
func (c *Container) Detached() bool { return c.HomeNetwork != "" && len(c.Networks) == 0 }

// A Healthcheck has the engine's defaults filled in.
type Healthcheck struct {
	Exec                           string // the command, as its exec events spell it
	Interval, Timeout, StartPeriod time.Duration
	Retries                        int
}

// A Probe is one run of a healthcheck.
type Probe struct {
	Started  time.Time // on the engine's clock
	ExitCode int
	Output   string
}

// Inspect returns the container with the given name or id.
func (e *Engine) Inspect(ctx context.Context, ref string) (Container, error) {
	result, err := e.api.ContainerInspect(ctx, ref, client.ContainerInspectOptions{})
	if err != nil {
		return Container{}, err
	}
	r := &result.Container
	if r.State == nil || r.Config == nil || r.HostConfig == nil || r.NetworkSettings == nil {
		return Container{}, fmt.Errorf("the engine's report on %s is incomplete", ref)
	}
	c := Container{
		ID: r.ID, Name: strings.TrimPrefix(r.Name, "/"), Image: r.Config.Image, ImageID: r.Image,
		Command: append([]string{r.Path}, r.Args...), Env: r.Config.Env, Labels: r.Config.Labels, terminal: r.Config.Tty,
		Status: string(r.State.Status), Running: r.State.Running, ExitCode: r.State.ExitCode, OOMKilled: r.State.OOMKilled, StartError: r.State.Error,
		RestartCount: r.RestartCount, RestartPolicy: cmp.Or(string(r.HostConfig.RestartPolicy.Name), "no"), MaxRestarts: r.HostConfig.RestartPolicy.MaximumRetryCount,
		Healthcheck: healthcheckOf(r.Config), Networks: slices.Sorted(maps.Keys(r.NetworkSettings.Networks)),
		AutoRemove: r.HostConfig.AutoRemove, Limits: limitsOf(&r.HostConfig.Resources),
	}
	switch mode := r.HostConfig.NetworkMode; {
	case mode.IsDefault():
		c.HomeNetwork = "bridge"
	case !mode.IsNone() && !mode.IsHost() && !mode.IsContainer():
		c.HomeNetwork = string(mode)
	}
	if service := c.Labels[ServiceLabel]; service != "" && c.Labels[oneOffLabel] != "True" {
		c.Aliases = []string{service}
	}
	c.StartedAt, _ = time.Parse(time.RFC3339Nano, r.State.StartedAt) // zero if it never has
	c.CreatedAt, _ = time.Parse(time.RFC3339Nano, r.Created)
	c.FinishedAt, _ = time.Parse(time.RFC3339Nano, r.State.FinishedAt)
	for _, name := range c.Networks {
		c.Aliases = append(c.Aliases, r.NetworkSettings.Networks[name].Aliases...)
	}
	if health := r.State.Health; health != nil {
		c.Health = string(health.Status)
		for _, p := range health.Log {
			c.Probes = append(c.Probes, Probe{p.Start, p.ExitCode, p.Output})
		}
	}
	return c, nil
}

func healthcheckOf(config *container.Config) *Healthcheck {
	h := config.Healthcheck
	if h == nil || len(h.Test) < 2 {
		return nil
	}
	argv := h.Test[1:]
	if h.Test[0] == "CMD-SHELL" {
		shell := config.Shell
		if len(shell) == 0 {
			shell = []string{"/bin/sh", "-c"}
		}
		argv = slices.Concat(shell, argv)
	}
	const byDefault = 30 * time.Second
	return &Healthcheck{
		Exec: strings.TrimSpace(strings.Join(argv, " ")), Retries: cmp.Or(h.Retries, 3),
		Interval: cmp.Or(h.Interval, byDefault), Timeout: cmp.Or(h.Timeout, byDefault), StartPeriod: h.StartPeriod,
	}
}

// Settling returns how long a state must last to be believed: (retries + 1) health intervals, and at least 6 s.
func (c *Container) Settling() time.Duration {
	const least = 6 * time.Second
	if c.Healthcheck == nil {
		return least
	}
	return max(least, time.Duration(c.Healthcheck.Retries+1)*c.Healthcheck.Interval)
}

// Signalled reports whether its exit code is that of SIGINT, SIGKILL or SIGTERM, which come from outside.
func (c *Container) Signalled() bool {
	return slices.Contains([]int{128 + 2, 128 + 9, 128 + 15}, c.ExitCode)
}

// RecentRestarts returns its restart count, or 0 once it has stayed up for ten minutes. The engine never lowers the count.
func (c *Container) RecentRestarts(now time.Time) int {
	if c.Running && c.Status != "restarting" && now.Sub(c.StartedAt) > 10*time.Minute {
		return 0
	}
	return c.RestartCount
}

// Faltering reports whether it still counts as healthy, though its last healthcheck failed.
func (c *Container) Faltering() bool {
	return c.Status == "running" && c.Health == "healthy" && len(c.Probes) > 0 && c.Probes[len(c.Probes)-1].ExitCode != 0
}

// TimedOut reports whether its last failed healthcheck was cut off, and so gave no answer of its own.
func (c *Container) TimedOut() bool {
	for _, p := range slices.Backward(c.Probes) {
		if p.ExitCode != 0 {
			return p.ExitCode == -1 && strings.Contains(p.Output, "exceeded timeout")
		}
	}
	return false
}

// Flapping reports whether its last few healthchecks have gone back and forth, more than one failure and recovery would.
func (c *Container) Flapping() bool {
	turns := 0
	for i := 1; i < len(c.Probes); i++ {
		if (c.Probes[i].ExitCode == 0) != (c.Probes[i-1].ExitCode == 0) {
			turns++
		}
	}
	return c.Status == "running" && turns >= 3
}

// List returns only the id, name and labels of every container that has a label, given as KEY=VALUE.
func (e *Engine) List(ctx context.Context, label string) (all []Container, err error) {
	list, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: labelled(label)})
	for i := range list.Items {
		c := Container{ID: list.Items[i].ID, Labels: list.Items[i].Labels}
		for _, name := range list.Items[i].Names {
			if name = strings.TrimPrefix(name, "/"); !strings.Contains(name, "/") { // the others are links to it
				c.Name = name
			}
		}
		all = append(all, c)
	}
	return all, err
}

// Containers inspects them, in order of name.
func (e *Engine) Containers(ctx context.Context, label string) ([]Container, error) {
	listed, err := e.List(ctx, label)
	if err != nil {
		return nil, err
	}
	var all []Container
	for i := range listed {
		c, err := e.Inspect(ctx, listed[i].ID)
		if IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b Container) int { return cmp.Compare(a.Name, b.Name) })
	return all, nil
}

func labelled(label string) client.Filters {
	if label == "" {
		return nil
	}
	return make(client.Filters).Add("label", label)
}
