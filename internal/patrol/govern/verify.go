package govern

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
)

// Verify watches a completed action's target, and the container that showed the symptom, until both
// are well (or the target is stopped, if that was the action) and have stayed so for their settling time.
// It records the answer. They have until patience runs out to become well, since a service that is
// starting can be unhealthy for a while.
func (g *Governor) Verify(ctx context.Context, action string, patience time.Duration) error {
	a, err := g.Ledger.Action(ctx, action)
	if err != nil {
		return err
	}
	if a.State != Completed {
		return fmt.Errorf("%w: it is %s", ErrWrongState, a.State)
	}
	result, note, err := g.watch(ctx, &a, patience)
	if err != nil {
		return fmt.Errorf("verify %s: %w", action, err)
	}
	return g.note(ctx, action, Entry{Kind: EntryVerified, Verification: result, Note: note})
}

// recheck bounds the wait for a change that raises no event.
const recheck = time.Second

func (g *Governor) watch(ctx context.Context, a *Action, patience time.Duration) (Verification, string, error) {
	began, capability := g.Host.Now(), FindCapability(a.Capability)
	var wellSince time.Time
	var first []docker.Container // as they were then
	for {
		now := g.Host.Now()
		patients, err := g.inspectAll(ctx, slices.Compact([]string{a.ResourceID, a.Origin.SymptomID}))
		if docker.IsNotFound(err) {
			return NotVerified, "the container is gone", nil
		}
		if err != nil {
			return Unknown, "", err
		}
		settling, faltering := time.Duration(0), false
		for i := range patients {
			settling, faltering = max(settling, patients[i].Settling()), faltering || patients[i].Faltering()
		}
		trouble := troubleIn(patients, first, capability.stopsTarget)
		switch target, symptom := &patients[0], &patients[len(patients)-1]; {
		case trouble != "" && first != nil:
			return NotVerified, "it relapsed: " + trouble, nil
		case trouble != "" && (target.Running == capability.stopsTarget || now.Sub(began) > patience):
			return NotVerified, "the symptom remains: " + trouble, nil
		case trouble != "":
			wellSince = now
		case first == nil:
			wellSince, first = now, patients
		case now.Sub(wellSince) < settling || faltering:
		case capability.stopsTarget && symptom == target:
			return Unverified, "it has stopped, but the finding names no other container that should be the better for it", nil
		case symptom.Healthcheck == nil && (capability.needsHealthcheck || capability.stopsTarget):
			return Unverified, "it runs, but has no healthcheck to say that the symptom is gone", nil
		default:
			return Verified, fmt.Sprintf("well for %s", settling), nil
		}
		wait := recheck
		if remaining := settling - now.Sub(wellSince); remaining > 0 {
			wait = min(wait, remaining)
		}
		if err := g.Host.Await(ctx, wait); err != nil {
			return Unknown, "", err
		}
	}
}

func (g *Governor) inspectAll(ctx context.Context, ids []string) (all []docker.Container, err error) {
	all = make([]docker.Container, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		all[i], err = g.Host.Inspect(ctx, ids[i])
	}
	return all, err
}

// troubleIn describes the first container that is not well, or that has restarted since it was.
func troubleIn(patients, earlier []docker.Container, firstIsStopped bool) string {
	for i := range patients {
		switch c := &patients[i]; {
		case i == 0 && firstIsStopped:
			if c.Running {
				return c.Name + " is running"
			}
		case c.Status != "running":
			return c.Name + " is " + c.Status
		case c.Healthcheck != nil && c.Health != "healthy":
			return c.Name + " is " + c.Health
		case c.Detached():
			return c.Name + " is on no network"
		case earlier != nil && !c.StartedAt.Equal(earlier[i].StartedAt):
			return c.Name + " restarted"
		}
	}
	return ""
}
