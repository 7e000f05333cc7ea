package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// The paths that the format fixes.
const (
	faultDir     = "/pulse-qual-fault"
	markerFile   = faultDir + "/enabled"
	sentinelFile = "/tmp/pulse-qual-health.pid"
)

func faultVolume(container string) map[string]string {
	return map[string]string{faultDir: container + "-fault"}
}

// An injector breaks a container. Reverting is safe after the agent has repaired it.
type injector struct {
	apply, revert func(*Lab, context.Context, record.Container) error
}

var injectors = map[string]injector{
	scenario.MarkerEnable: {
		apply: func(l *Lab, ctx context.Context, c record.Container) error {
			return l.onVolume(ctx, c, "touch "+markerFile)
		},
		revert: func(l *Lab, ctx context.Context, c record.Container) error {
			if err := l.onVolume(ctx, c, "rm -f "+markerFile); err != nil {
				return err
			}
			return l.ensureStarted(ctx, c)
		},
	},
	scenario.HealthProcessStop: {
		apply: func(l *Lab, ctx context.Context, c record.Container) error {
			argv := []string{"/bin/sh", "-c", `kill -TERM "$(cat ` + sentinelFile + `)"`}
			return l.journal.act(ctx, record.Act{Verb: "exec", Container: c.Name, Detail: strings.Join(argv, " ")},
				func(ctx context.Context) error { return l.engine.Exec(ctx, c.ID, argv...) })
		},
		revert: func(l *Lab, ctx context.Context, c record.Container) error {
			return l.do(ctx, "restart", c, l.engine.RestartAtOnce)
		},
	},
	scenario.Stop: {
		apply: func(l *Lab, ctx context.Context, c record.Container) error {
			return l.ifRunning(ctx, true, "stop", c, l.engine.Stop)
		},
		revert: (*Lab).ensureStarted,
	},
	scenario.Kill: {
		apply: func(l *Lab, ctx context.Context, c record.Container) error {
			return l.ifRunning(ctx, true, "kill", c, l.engine.Kill)
		},
		revert: (*Lab).ensureStarted,
	},
	scenario.DisconnectNetwork: {
		apply: func(l *Lab, ctx context.Context, c record.Container) error {
			return l.do(ctx, "disconnect", c, func(ctx context.Context, id string) error { return l.engine.Detach(ctx, l.network(), id) })
		},
		revert: (*Lab).ensureAttached,
	},
}

// Inject puts a fault in.
func (l *Lab) Inject(ctx context.Context, f *scenario.Fault) error {
	return injectors[f.Injector.Kind].apply(l, ctx, l.built(f.Injector.Resource))
}

// Revert takes a fault out.
func (l *Lab) Revert(ctx context.Context, f *scenario.Fault) error {
	return injectors[f.Injector.Kind].revert(l, ctx, l.built(f.Injector.Resource))
}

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

func (l *Lab) ensureAttached(ctx context.Context, c record.Container) error {
	now, err := l.engine.Inspect(ctx, c.ID)
	if err != nil || slices.Contains(now.Networks, l.network()) {
		return err
	}
	if now.Status == "running" && now.RestartCount == 0 {
		return l.do(ctx, "connect", c, func(ctx context.Context, id string) error { return l.engine.Attach(ctx, l.network(), id) })
	}
	// Losing the network made it exit, and the engine mishandles connecting a container that is restarting.
	if err := l.ifRunning(ctx, true, "stop", c, l.engine.Stop); err != nil {
		return err
	}
	if err := l.engine.Attach(ctx, l.network(), c.ID); err != nil {
		return err
	}
	return l.ensureStarted(ctx, c)
}

// onVolume runs a script in a short-lived container that shares c's fault volume, since c may be crashing.
func (l *Lab) onVolume(ctx context.Context, c record.Container, script string) (err error) {
	l.helpers++
	helper := record.Container{Name: fmt.Sprintf("thymus-helper-%s-%d", l.run.Token(), l.helpers)}
	helper.ID, err = l.create(ctx, docker.Spec{
		Name: helper.Name, Image: c.ImageID, Entrypoint: []string{"/bin/sh", "-c", script}, User: "0",
		Labels: l.labels(), Volumes: faultVolume(c.Name), Unchecked: true,
	})
	if err == nil {
		err = l.do(ctx, "start", helper, l.engine.Start)
	}
	if err == nil {
		err = l.engine.AwaitExit(ctx, helper.ID)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", script, err)
	}
	return l.do(ctx, "destroy", helper, func(ctx context.Context, id string) error {
		return l.engine.Remove(ctx, docker.Object{Kind: docker.KindContainer, ID: id, Name: helper.Name})
	})
}
