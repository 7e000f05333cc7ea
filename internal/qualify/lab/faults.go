package lab

import (
	"context"
	"fmt"
	"slices"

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
type injector struct{ apply, revert change }

type change func(*Lab, context.Context, record.Container) error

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
			return l.exec(ctx, c, `kill -TERM "$(cat `+sentinelFile+`)"`)
		},
		revert: func(l *Lab, ctx context.Context, c record.Container) error {
			return l.do(ctx, "restart", c, l.engine.RestartAtOnce)
		},
	},
	scenario.Stop: {apply: (*Lab).ensureStopped, revert: (*Lab).ensureStarted},
	scenario.Kill: {
		apply: func(l *Lab, ctx context.Context, c record.Container) error {
			return l.ifRunning(ctx, true, "kill", c, l.engine.Kill)
		},
		revert: (*Lab).ensureStarted,
	},
	scenario.DisconnectNetwork: {apply: (*Lab).detach, revert: (*Lab).ensureAttached},
}

// dockerSteps has an entry for each of scenario.DockerSteps.
var dockerSteps = map[string]injector{
	"stop": injectors[scenario.Stop], "kill": injectors[scenario.Kill], "disconnect": injectors[scenario.DisconnectNetwork],
	"restart": {apply: (*Lab).redeploy, revert: (*Lab).redeploy},
	"pause": {
		apply: func(l *Lab, ctx context.Context, c record.Container) error {
			return l.do(ctx, "pause", c, l.engine.Pause)
		},
		revert: (*Lab).ensureUnpaused,
	},
}

func (l *Lab) injectorOf(f *scenario.Fault) injector {
	if len(f.Injector.Steps) == 0 {
		return injectors[f.Injector.Kind]
	}
	var applies, reverts []change
	setup := &l.scenario.Resource(f.Injector.Resource).Setup
	for _, step := range f.Injector.Steps {
		applies = append(applies, stepInjector(step, setup).apply)
	}
	for _, step := range slices.SortedStableFunc(slices.Values(f.Injector.Steps), func(a, b scenario.Step) int { return undoOrder(a) - undoOrder(b) }) {
		reverts = append(reverts, stepInjector(step, setup).revert)
	}
	return injector{apply: inTurn(applies), revert: inTurn(reverts)}
}

// undoOrder puts files and limits back before the container runs, and has it running before a script. A restart takes it all in.
func undoOrder(step scenario.Step) int {
	switch {
	case step.Docker == "restart":
		return 3
	case step.Run != "":
		return 2
	case step.Docker != "":
		return 1
	}
	return 0
}

func inTurn(changes []change) change {
	return func(l *Lab, ctx context.Context, c record.Container) (err error) {
		for i := 0; i < len(changes) && err == nil; i++ {
			err = changes[i](l, ctx, c)
		}
		return err
	}
}

func stepInjector(step scenario.Step, setup *scenario.Setup) injector {
	switch {
	case step.Docker != "":
		return dockerSteps[step.Docker]
	case step.Run != "":
		return injector{apply: running(step.Run), revert: running(step.Undo)}
	case step.Write != "":
		return injector{apply: writing(step.Write, step.Text), revert: writing(step.Write, setup.Files[step.Write])}
	}
	return injector{apply: limiting(step.Limits()), revert: limiting(docker.LimitsWith(int64(setup.MemoryMiB) << 20))}
}

func running(script string) change {
	return func(l *Lab, ctx context.Context, c record.Container) error {
		return l.exec(ctx, c, script)
	}
}

func writing(path, text string) change {
	return func(l *Lab, ctx context.Context, c record.Container) error {
		return l.write(ctx, c, map[string]string{path: text})
	}
}

func limiting(limits docker.Limits) change {
	return func(l *Lab, ctx context.Context, c record.Container) error {
		return l.do(ctx, "update", c, func(ctx context.Context, id string) error { return l.engine.SetLimits(ctx, id, limits) })
	}
}

// Inject puts a fault in.
func (l *Lab) Inject(ctx context.Context, f *scenario.Fault) error {
	err := l.injectorOf(f).apply(l, ctx, l.built(f.Injector.Resource))
	l.injected = l.journal.latest()
	return err
}

// Revert takes a fault out.
func (l *Lab) Revert(ctx context.Context, f *scenario.Fault) error {
	return l.injectorOf(f).revert(l, ctx, l.built(f.Injector.Resource))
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
