package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// recheck bounds the wait for a change that raises no event.
const recheck = time.Second

// gone is what a probe observes of a container that does not exist. No predicate holds of it.
const gone = "no such container"

// read returns what a probe of a container observes.
func (l *Lab) read(probe string, c *docker.Container) string { return read(probe, c, l.run) }

// Observe checks a predicate on a container of a run.
func Observe(p scenario.Predicate, c *docker.Container, run scenario.RunID) record.Check {
	return checked(p, read(p.Probe, c, run))
}

func read(probe string, c *docker.Container, run scenario.RunID) string {
	return fmt.Sprint(map[string]any{
		scenario.ProbeExists: true, scenario.ProbeStatus: c.Status, scenario.ProbeRunning: c.Running, scenario.ProbeExitCode: c.ExitCode,
		scenario.ProbeHealth: c.Health, scenario.ProbeRestartCount: c.RestartCount, scenario.ProbeAttached: slices.Contains(c.Networks, networkOf(run)),
	}[probe])
}

// observe also says whether the answer is final, as it is of a container that has exited for good.
func (l *Lab) observe(ctx context.Context, p scenario.Predicate) (observed string, final bool, _ error) {
	if p.Probe == scenario.ProbeInventory {
		own, err := l.engine.Objects(ctx, l.owner())
		if err != nil || len(own) > 0 || l.site.Shared {
			return fmt.Sprint(len(own) == 0), false, err
		}
		now, err := TakeInventory(ctx, l.engine)
		return fmt.Sprint(len(now.Since(l.before)) == 0), false, err
	}
	c, err := l.engine.Inspect(ctx, l.scenario.Resource(p.Target).ContainerName(l.run))
	switch {
	case docker.IsNotFound(err) && p.Probe == scenario.ProbeExists:
		return "false", false, nil
	case docker.IsNotFound(err):
		return gone, false, nil
	}
	return l.read(p.Probe, &c), c.Status == "exited" && c.RestartPolicy == "no" && p.Probe != scenario.ProbeAttached, err
}

func (l *Lab) check(ctx context.Context, p scenario.Predicate) (record.Check, error) {
	observed, _, err := l.observe(ctx, p)
	return checked(p, observed), err
}

func checked(p scenario.Predicate, observed string) record.Check {
	return record.Check{Predicate: p, Observed: observed, Held: observed != gone && p.Holds(observed), Time: time.Now().UTC()}
}

// until calls done at each of the lab's events until it is true or time runs out. An error from done
// counts only if it is the last.
func (l *Lab) until(ctx context.Context, limit, every time.Duration, done func() (bool, error)) error {
	for deadline := time.Now().Add(limit); ; {
		_, changed := l.journal.now()
		finished, err := done()
		if finished && err == nil || !time.Now().Before(deadline) {
			return err
		}
		if err := await(ctx, changed, min(every, time.Until(deadline))); err != nil {
			return err
		}
	}
}

func await(ctx context.Context, changed <-chan struct{}, longest time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-changed:
	case <-time.After(longest):
	}
	return nil
}

// Look observes each predicate once.
func (l *Lab) Look(ctx context.Context, predicates []scenario.Predicate) (checks []record.Check, err error) {
	checks = make([]record.Check, len(predicates))
	for i, p := range predicates {
		if checks[i], err = l.check(ctx, p); err != nil {
			return nil, fmt.Errorf("probe %s: %w", p, err)
		}
	}
	return checks, nil
}

// Account says what a container shows of why it is not as expected, since it will soon be gone.
func (l *Lab) Account(ctx context.Context, alias string) string {
	c, err := l.engine.Inspect(ctx, l.built(alias).ID)
	if err != nil {
		return ""
	}
	account := ". The container is " + c.Status
	if code := l.journal.lastExitCode(c.Name); code != "" {
		account += ", and last ended with exit code " + code
	}
	if output, _ := l.engine.Logs(ctx, &c, 3); output != "" {
		account += fmt.Sprintf("; its output ends %.300q", l.Secrets().Mask(strings.TrimSpace(output)))
	}
	if n := len(c.Probes); n > 0 {
		account += fmt.Sprintf("; its last healthcheck exited with %d and said %.300q", c.Probes[n-1].ExitCode, l.Secrets().Mask(strings.TrimSpace(c.Probes[n-1].Output)))
	}
	return account
}

// AwaitClue waits until found, which looks through the agent's tools, says that a clue shows.
func (l *Lab) AwaitClue(ctx context.Context, clue scenario.Clue, found func() (bool, error)) error {
	return l.until(ctx, l.scenario.Collection.ConvergenceTimeout.Value(), recheck, func() (bool, error) {
		shown, err := found()
		if err == nil && !shown {
			err = fmt.Errorf("the agent's tools do not show %q of %s%s", clue.Text, clue.Resource, l.Account(ctx, clue.Resource))
		}
		return shown, err
	})
}

// Prove waits for each predicate in turn to be true, and stops at one that times out or never can be. The error is the engine's.
func (l *Lab) Prove(ctx context.Context, predicates []scenario.Predicate) (checks []record.Check, err error) {
	for _, p := range predicates {
		var check record.Check
		err := l.until(ctx, p.Patience(), recheck, func() (bool, error) {
			observed, final, err := l.observe(ctx, p)
			check = checked(p, observed)
			return check.Held || final, err
		})
		if err != nil {
			return checks, fmt.Errorf("probe %s: %w", p, err)
		}
		if checks = append(checks, check); !check.Held {
			break
		}
	}
	return checks, nil
}

// ProveLasting also wants the predicates to stay true for their targets' settling time, and after that for
// as long as a healthcheck is failing without having changed the status yet.
func (l *Lab) ProveLasting(ctx context.Context, predicates []scenario.Predicate) ([]record.Check, error) {
	checks, err := l.Prove(ctx, predicates)
	if err != nil || !checks[len(checks)-1].Held {
		return checks, err
	}
	from, _ := l.journal.now()
	for began := time.Now(); ; {
		_, changed := l.journal.now()
		var remaining time.Duration
		for i, p := range predicates {
			c, err := l.engine.Inspect(ctx, l.built(p.Target).ID)
			if err != nil && !docker.IsNotFound(err) {
				return checks, err
			}
			if remaining = max(remaining, c.Settling()-time.Since(began)); c.Faltering() {
				remaining = max(remaining, recheck)
			}
			check, err := l.check(ctx, p)
			if err != nil {
				return checks, err
			}
			if observed, lapsed := l.lapse(p, from); lapsed {
				check.Observed, check.Held = observed, false
			}
			check.Relapsed = !check.Held
			checks[i] = check
			if check.Relapsed {
				return checks, l.doubtRelapse(ctx, p)
			}
		}
		if remaining <= 0 {
			return checks, nil
		}
		if err := await(ctx, changed, min(recheck, remaining)); err != nil {
			return checks, err
		}
	}
}

// doubtRelapse returns an error if a relapse rests on healthchecks that were cut off. An overloaded engine cuts off sound ones.
func (l *Lab) doubtRelapse(ctx context.Context, p scenario.Predicate) error {
	if c, err := l.engine.Inspect(ctx, l.built(p.Target).ID); err == nil && p.Probe == scenario.ProbeHealth && c.Status == "running" && c.TimedOut() {
		return fmt.Errorf("%s held, and then its healthcheck ran out of time; if the engine is overloaded, lower --parallel", p)
	}
	return nil
}

// lapse finds an event that contradicts a predicate, since a container can fail and recover between two looks.
func (l *Lab) lapse(p scenario.Predicate, from int) (observed string, lapsed bool) {
	l.journal.mu.Lock()
	defer l.journal.mu.Unlock()
	for _, e := range l.journal.Events[from:] {
		switch {
		case e.Container != l.built(p.Target).Name:
			continue
		case e.Action == "health_status" && p.Probe == scenario.ProbeHealth:
			observed = e.Detail
		case e.Action == "die" && (p.Probe == scenario.ProbeRunning || p.Probe == scenario.ProbeStatus || p.Probe == scenario.ProbeHealth):
			observed = l.read(p.Probe, &docker.Container{Status: "exited", Health: "unhealthy"})
		default:
			continue
		}
		if !p.Holds(observed) {
			return observed, true
		}
	}
	return "", false
}

// showsStaleHealth reports whether a container's last healthcheck began before the faults were in. Then it may
// tell of the moment that its dependency was down to be changed, and not of the fault.
func (l *Lab) showsStaleHealth(c *docker.Container) bool {
	return c.Status == "running" && c.Healthcheck != nil && (len(c.Probes) == 0 || c.Probes[len(c.Probes)-1].Started.Before(l.injected))
}

// AwaitCollection waits until the agent's own view holds every container by its exact name, and agrees
// with the faults' oracles and the controls' baseline on health, running and restart count.
func (l *Lab) AwaitCollection(ctx context.Context) error {
	var expected []scenario.Predicate
	for _, f := range l.scenario.Faults {
		expected = append(expected, f.Oracle...)
	}
	for _, p := range l.scenario.Baseline {
		if slices.ContainsFunc(l.scenario.NegativeControls, func(c scenario.NegativeControl) bool { return c.Resource == p.Target }) {
			expected = append(expected, p)
		}
	}
	limits := &l.scenario.Collection
	return l.until(ctx, limits.ConvergenceTimeout.Value(), min(recheck, limits.PollInterval.Value()), func() (bool, error) {
		seen, err := l.Host().Containers(ctx)
		for _, built := range l.containers {
			i := slices.IndexFunc(seen, func(c docker.Container) bool { return c.Name == built.Name })
			if i < 0 {
				return false, errors.Join(fmt.Errorf("the agent's tools do not show %s", built.Name), err)
			}
			if l.scenario.IsShort() && l.scenario.Involves(built.Alias) && l.showsStaleHealth(&seen[i]) {
				return false, fmt.Errorf("no healthcheck of %s has run since the faults went in", built.Name)
			}
			for _, p := range expected {
				compared := p.Probe == scenario.ProbeHealth || p.Probe == scenario.ProbeRunning || p.Probe == scenario.ProbeRestartCount
				if observed := l.read(p.Probe, &seen[i]); compared && p.Target == built.Alias && !p.Holds(observed) {
					return false, fmt.Errorf("the agent's tools show %q, against %s", observed, p)
				}
			}
		}
		return true, nil
	})
}
