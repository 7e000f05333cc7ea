package lab

import (
	"context"
	"fmt"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/record"
)

// A Host is the lab as Patrol sees it: the containers with its owner label, and no others.
type Host struct{ lab *Lab }

// Host returns what Patrol's tools and governor work on.
func (l *Lab) Host() Host { return Host{l} }

// Containers inspects the lab's containers.
func (h Host) Containers(ctx context.Context) ([]docker.Container, error) {
	return h.lab.engine.Containers(ctx, h.lab.owner())
}

// Logs returns the end of a container's output.
func (h Host) Logs(ctx context.Context, c *docker.Container, lines int) (string, error) {
	return h.lab.engine.Logs(ctx, c, lines)
}

// Inspect inspects one container.
func (h Host) Inspect(ctx context.Context, id string) (docker.Container, error) {
	return h.lab.engine.Inspect(ctx, id)
}

// Restart carries out an approved restart.
func (h Host) Restart(ctx context.Context, id string) error {
	return h.act(ctx, "restart", id, h.lab.engine.Restart)
}

// Start carries out an approved start.
func (h Host) Start(ctx context.Context, id string) error {
	return h.act(ctx, "start", id, h.lab.engine.Start)
}

func (h Host) act(ctx context.Context, verb, id string, change func(context.Context, string) error) error {
	for _, c := range h.lab.containers {
		if c.ID == id {
			return h.lab.journal.act(ctx, record.Act{Verb: verb, Container: c.Name, Governed: true}, func(ctx context.Context) error { return change(ctx, id) })
		}
	}
	return fmt.Errorf("container %.12s is not in this lab", id)
}

// Now returns the time.
func (Host) Now() time.Time { return time.Now() }

// Await waits for the lab's next event.
func (h Host) Await(ctx context.Context, longest time.Duration) error {
	_, changed := h.lab.journal.now()
	return await(ctx, changed, longest)
}
