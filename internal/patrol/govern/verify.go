package govern

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
)

// Verify watches a completed action's target, and the container that showed the symptom, until both
// are well and have stayed so for their settling time. It records the answer.
func (g *Governor) Verify(ctx context.Context, action string) error {
	a, err := readAction(ctx, g.Ledger.db, action)
	if err != nil {
		return err
	}
	if a.State != Completed {
		return fmt.Errorf("%w: it is %s", ErrWrongState, a.State)
	}
	result, note, err := g.watch(ctx, &a)
	if err != nil {
		return fmt.Errorf("verify %s: %w", action, err)
	}
	return g.note(ctx, action, Entry{Kind: entryVerified, Verification: result, Note: note})
}

// recheck bounds the wait for a change that raises no event.
const recheck = time.Second

func (g *Governor) watch(ctx context.Context, a *Action) (Verification, string, error) {
	began := g.Host.Now()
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
		settling, patience := timing(patients)
		trouble := troubleIn(patients, first)
		switch target := &patients[0]; {
		case trouble != "" && first != nil:
			return NotVerified, "it relapsed: " + trouble, nil
		case trouble != "" && (target.Health == "unhealthy" || !target.Running || now.Sub(began) > patience):
			return NotVerified, "the symptom remains: " + trouble, nil
		case trouble != "":
			wellSince = now
		case first == nil:
			wellSince, first = now, patients
		case now.Sub(wellSince) < settling:
		case findCapability(a.Capability).needsHealthcheck && patients[len(patients)-1].Healthcheck == nil:
			return Unverified, "it runs, but has no healthcheck to say that the symptom is gone", nil
		default:
			return Verified, fmt.Sprintf("well for %s", settling), nil
		}
		if err := g.Host.Await(ctx, min(recheck, settling-now.Sub(wellSince))); err != nil {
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

// timing returns how long wellness must last, and how long it may take to come.
func timing(patients []docker.Container) (settling, patience time.Duration) {
	for i := range patients {
		c := &patients[i]
		settling, patience = max(settling, c.Settling()), patience+c.Settling()
		if h := c.Healthcheck; h != nil {
			patience += h.StartPeriod + time.Duration(h.Retries+1)*h.Timeout
		}
	}
	return settling, patience
}

// troubleIn describes the first container that is not well, or that has restarted since it was.
func troubleIn(patients, earlier []docker.Container) string {
	for i := range patients {
		switch c := &patients[i]; {
		case c.Status != "running":
			return c.Name + " is " + c.Status
		case c.Healthcheck != nil && c.Health != "healthy":
			return c.Name + " is " + c.Health
		case c.WantsNetwork && len(c.Networks) == 0:
			return c.Name + " is on no network"
		case earlier != nil && !c.StartedAt.Equal(earlier[i].StartedAt):
			return c.Name + " restarted"
		}
	}
	return ""
}
