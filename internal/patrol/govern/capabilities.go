package govern

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
)

// A Host is where actions happen, with its clock.
type Host interface {
	Inspect(ctx context.Context, id string) (docker.Container, error)
	Restart(ctx context.Context, id string) error
	Start(ctx context.Context, id string) error
	Stop(ctx context.Context, id string) error
	Unpause(ctx context.Context, id string) error
	Attach(ctx context.Context, network, id string, aliases ...string) error
	SetLimits(ctx context.Context, id string, limits docker.Limits) error

	Now() time.Time
	// Await returns when something may have changed, and after the longest wait at the latest.
	Await(ctx context.Context, longest time.Duration) error
}

// A Capability is a typed action.
type Capability struct {
	Name, Help string
	// Changes are the engine's names for what it does, in order.
	Changes []string

	allowed func(*docker.Container) bool
	// parameters follow from the target alone, so an agent chooses none of them.
	parameters func(*docker.Container) map[string]string
	run        func(ctx context.Context, h Host, p *Plan) error
	// needsHealthcheck means that running shows nothing, since the target ran before too.
	needsHealthcheck bool
	stopsTarget      bool
	// whateverItsHealth keeps a plan alive when the fault that it is for turns the target unhealthy.
	whateverItsHealth bool
}

// Capabilities are all the typed actions.
var Capabilities = []Capability{
	{
		Name: "restart", Help: "stop and start a running container", Changes: []string{"restart"}, run: onTarget(Host.Restart), needsHealthcheck: true,
		// One that is still starting, or that its policy is restarting, needs time and not another restart.
		allowed: func(c *docker.Container) bool { return c.Status == "running" && c.Health != "starting" },
	},
	{
		Name: "start", Help: "start a container that has exited", Changes: []string{"start"}, run: onTarget(Host.Start),
		allowed: func(c *docker.Container) bool { return c.Status == "exited" },
	},
	{
		Name: "stop", Help: "stop a running container that harms others", Changes: []string{"stop"}, run: onTarget(Host.Stop), stopsTarget: true,
		// Stopping one that the engine would then remove cannot be undone.
		allowed: func(c *docker.Container) bool { return c.Status == "running" && !c.AutoRemove },
	},
	{
		Name: "unpause", Help: "let a paused container go on", Changes: []string{"unpause"}, run: onTarget(Host.Unpause),
		allowed: func(c *docker.Container) bool { return c.Status == "paused" },
	},
	{
		Name: "reconnect", Help: "put a container that is on no network back on its own", Changes: []string{"connect"}, whateverItsHealth: true,
		allowed: func(c *docker.Container) bool { return c.Status == "running" && c.Detached() },
		parameters: func(c *docker.Container) map[string]string {
			return map[string]string{"network": c.HomeNetwork, "aliases": strings.Join(c.Aliases, " ")}
		},
		run: func(ctx context.Context, h Host, p *Plan) error {
			return h.Attach(ctx, p.Parameters["network"], p.ResourceID, strings.Fields(p.Parameters["aliases"])...)
		},
	},
	{
		Name: "raise_memory", Help: "double the memory limit of a container that was killed for lack of memory, and start it", Changes: []string{"update", "start"},
		allowed:    func(c *docker.Container) bool { return c.Status == "exited" && c.OOMKilled && c.Limits.Memory > 0 },
		parameters: doubledMemory, run: raiseMemory,
	},
}

func onTarget(change func(Host, context.Context, string) error) func(context.Context, Host, *Plan) error {
	return func(ctx context.Context, h Host, p *Plan) error { return change(h, ctx, p.ResourceID) }
}

// doubledMemory leaves the container as much swap as it had.
func doubledMemory(c *docker.Container) map[string]string {
	withSwap := c.Limits.MemoryAndSwap
	if withSwap > 0 {
		withSwap += c.Limits.Memory
	}
	return map[string]string{"memory_bytes": strconv.FormatInt(2*c.Limits.Memory, 10), "memory_and_swap_bytes": strconv.FormatInt(withSwap, 10)}
}

func raiseMemory(ctx context.Context, h Host, p *Plan) error {
	// checkDrift has just worked out the same numbers.
	memory, _ := strconv.ParseInt(p.Parameters["memory_bytes"], 10, 64)
	withSwap, _ := strconv.ParseInt(p.Parameters["memory_and_swap_bytes"], 10, 64)
	if err := h.SetLimits(ctx, p.ResourceID, docker.Limits{Memory: memory, MemoryAndSwap: withSwap}); err != nil {
		return err
	}
	return h.Start(ctx, p.ResourceID)
}

func (c *Capability) parametersFor(target *docker.Container) map[string]string {
	if c.parameters == nil {
		return nil
	}
	return c.parameters(target)
}

// CapabilityNames lists every capability.
func CapabilityNames() (names []string) {
	for _, capability := range Capabilities {
		names = append(names, capability.Name)
	}
	return names
}

// Advertised names the capabilities that a container's present state allows.
func Advertised(c *docker.Container) (names []string) {
	for _, capability := range Capabilities {
		if capability.allowed(c) {
			names = append(names, capability.Name)
		}
	}
	return names
}

// FindCapability returns nil for a name that is none.
func FindCapability(name string) *Capability {
	for i := range Capabilities {
		if Capabilities[i].Name == name {
			return &Capabilities[i]
		}
	}
	return nil
}
