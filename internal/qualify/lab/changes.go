package lab

import (
	"context"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/qualify/record"
)

// ifRunning skips a change that would do nothing, and so raise no event.
func (l *Lab) ifRunning(ctx context.Context, running bool, verb string, c record.Container, change func(context.Context, string) error) error {
	now, err := l.engine.Inspect(ctx, c.ID)
	if err != nil || now.Running != running {
		return err
	}
	return l.do(ctx, verb, c, change)
}

func (l *Lab) ensureStarted(ctx context.Context, c record.Container) error {
	return l.ifRunning(ctx, false, "start", c, l.engine.Start)
}

func (l *Lab) ensureStopped(ctx context.Context, c record.Container) error {
	return l.ifRunning(ctx, true, "stop", c, l.engine.Stop)
}

// redeploy starts a container afresh from any state, a restart policy's wait included.
func (l *Lab) redeploy(ctx context.Context, c record.Container) error {
	if err := l.ensureStopped(ctx, c); err != nil {
		return err
	}
	return l.ensureStarted(ctx, c)
}

func (l *Lab) ensureUnpaused(ctx context.Context, c record.Container) error {
	now, err := l.engine.Inspect(ctx, c.ID)
	if err != nil || now.Status != "paused" {
		return err
	}
	return l.do(ctx, "unpause", c, l.engine.Unpause)
}

func (l *Lab) detach(ctx context.Context, c record.Container) error {
	return l.do(ctx, "disconnect", c, func(ctx context.Context, id string) error { return l.engine.Detach(ctx, l.network(), id) })
}

func (l *Lab) ensureAttached(ctx context.Context, c record.Container) error {
	now, err := l.engine.Inspect(ctx, c.ID)
	if err != nil || slices.Contains(now.Networks, l.network()) {
		return err
	}
	attach := func(ctx context.Context, id string) error {
		return l.engine.Attach(ctx, l.network(), id, l.scenario.Resource(c.Alias).Setup.Hostnames...)
	}
	if now.Status == "running" && now.RestartCount == 0 {
		return l.do(ctx, "connect", c, attach)
	}
	// Losing the network made it exit, and the engine mishandles connecting a container that is restarting.
	if err := l.ensureStopped(ctx, c); err != nil {
		return err
	}
	if err := attach(ctx, c.ID); err != nil {
		return err
	}
	return l.ensureStarted(ctx, c)
}

func (l *Lab) exec(ctx context.Context, c record.Container, script string) error {
	argv := []string{"/bin/sh", "-c", strings.TrimSpace(script)}
	return l.journal.act(ctx, record.Act{Verb: "exec", Container: c.Name, Detail: strings.Join(argv, " ")},
		func(ctx context.Context) error { return l.engine.Exec(ctx, c.ID, argv...) })
}

func (l *Lab) write(ctx context.Context, c record.Container, files map[string]string) error {
	return l.do(ctx, "extract-to-dir", c, func(ctx context.Context, id string) error { return l.engine.WriteFiles(ctx, id, files) })
}
