package lab

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// specOf is all that a scenario has a say in. Its volumes have the run's name in theirs, and the lab's labels come last.
func (l *Lab) specOf(r *scenario.Resource) docker.Spec {
	setup := &r.Setup
	spec := docker.Spec{
		Name: r.ContainerName(l.run), Image: cmp.Or(l.image, l.scenario.ImageOf(r)), Restart: r.Restart,
		Entrypoint: setup.Entrypoint, User: setup.User, WorkingDir: setup.Workdir, Memory: int64(setup.MemoryMiB) << 20,
		Network: l.network(), Aliases: setup.Hostnames, Sealed: true, Disks: setup.Disks, Volumes: map[string]string{}, Labels: map[string]string{},
		HealthCommand: r.Render(strings.Join(r.Healthcheck, " "), l.run), HealthArgv: setup.CheckCommand, Unchecked: setup.Unchecked,
		Health: docker.Healthcheck{
			Interval: r.HealthEvery.Or(2 * time.Second), Timeout: setup.CheckTimeout.Or(2 * time.Second),
			StartPeriod: setup.CheckGrace.Or(time.Second), Retries: cmp.Or(setup.CheckRetries, 2),
		},
	}
	for _, argument := range r.Command {
		spec.Command = append(spec.Command, r.Render(argument, l.run))
	}
	for _, name := range slices.Sorted(maps.Keys(setup.Env)) {
		spec.Env = append(spec.Env, name+"="+setup.Env[name])
	}
	for path, name := range setup.Volumes {
		spec.Volumes[path] = name + "-" + l.run.Token()
	}
	if r.FaultVolume {
		spec.Volumes = faultVolume(spec.Name)
	}
	for key, value := range r.Labels {
		spec.Labels[key] = r.Render(value, l.run)
	}
	if len(setup.Hostnames) > 0 {
		spec.Labels[docker.ServiceLabel] = setup.Hostnames[0] // by which it is reconnected
	}
	var needs []string
	for _, alias := range setup.After {
		needs = append(needs, l.scenario.Resource(alias).Setup.Hostnames...)
	}
	if len(needs) > 0 {
		spec.Labels[docker.DependsOnLabel] = strings.Join(needs, ",") // as the agent would see on the stack itself
	}
	maps.Copy(spec.Labels, l.labels())
	return spec
}

func (l *Lab) startResource(ctx context.Context, r *scenario.Resource) error {
	spec := l.specOf(r)
	steady, cancel := docker.Uninterrupted(ctx)
	defer cancel()
	for _, volume := range spec.Volumes {
		// One that another service shares is there already, which is no error.
		if err := l.engine.CreateVolume(steady, volume, l.labels()); err != nil {
			return fmt.Errorf("create a volume of %s: %w", r.Alias, err)
		}
	}

	id, err := l.create(ctx, spec)
	if err != nil {
		return err
	}
	c, err := l.engine.Inspect(ctx, id)
	if err != nil {
		return err
	}
	built := record.Container{Alias: r.Alias, Name: c.Name, ID: id, ImageID: c.ImageID, RestartPolicy: c.RestartPolicy, MaxRestarts: c.MaxRestarts}
	if c.Healthcheck != nil {
		built.HealthExec = c.Healthcheck.Exec
	}
	l.containers, l.asCreated = append(l.containers, built), append(l.asCreated, c)
	if len(r.Setup.Files) > 0 {
		if err := l.write(ctx, built, r.Setup.Files); err != nil {
			return err
		}
	}
	return l.do(ctx, "start", built, l.engine.Start)
}
