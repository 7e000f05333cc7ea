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

// CountRecentLines counts what a container has just written.
func (h Host) CountRecentLines(ctx context.Context, c *docker.Container, within time.Duration, limit int) (int, error) {
	return h.lab.engine.CountRecentLines(ctx, c, within, limit)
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

// Stop carries out an approved stop.
func (h Host) Stop(ctx context.Context, id string) error {
	return h.act(ctx, "stop", id, h.lab.engine.Stop)
}

// Unpause carries out an approved unpause.
func (h Host) Unpause(ctx context.Context, id string) error {
	return h.act(ctx, "unpause", id, h.lab.engine.Unpause)
}

// Attach carries out an approved reconnection.
func (h Host) Attach(ctx context.Context, network, id string, aliases ...string) error {
	return h.act(ctx, "connect", id, func(ctx context.Context, id string) error { return h.lab.engine.Attach(ctx, network, id, aliases...) })
}

// SetLimits carries out an approved change of limits.
func (h Host) SetLimits(ctx context.Context, id string, limits docker.Limits) error {
	return h.act(ctx, "update", id, func(ctx context.Context, id string) error { return h.lab.engine.SetLimits(ctx, id, limits) })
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
