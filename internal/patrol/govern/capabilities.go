package govern

import (
	"context"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
)

// A Host is where actions happen, with its clock.
type Host interface {
	Inspect(ctx context.Context, id string) (docker.Container, error)
	Restart(ctx context.Context, id string) error
	Start(ctx context.Context, id string) error

	Now() time.Time
	// Await returns when something may have changed, and after the longest wait at the latest.
	Await(ctx context.Context, longest time.Duration) error
}

// A Capability is a typed action.
type Capability struct {
	Name, Help string
	allowed    func(*docker.Container) bool
	run        func(h Host, ctx context.Context, id string) error
	// needsHealthcheck means that running shows nothing, since the target ran before too.
	needsHealthcheck bool
}

// Capabilities are all the typed actions.
var Capabilities = []Capability{
	{
		Name: "restart", Help: "stop and start a running container", run: Host.Restart, needsHealthcheck: true,
		// One that is still starting, or that its policy is restarting, needs time and not another restart.
		allowed: func(c *docker.Container) bool { return c.Status == "running" && c.Health != "starting" },
	},
	{
		Name: "start", Help: "start a container that has exited", run: Host.Start,
		allowed: func(c *docker.Container) bool { return c.Status == "exited" },
	},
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

func findCapability(name string) *Capability {
	for i := range Capabilities {
		if Capabilities[i].Name == name {
			return &Capabilities[i]
		}
	}
	return nil
}
