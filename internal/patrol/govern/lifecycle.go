package govern

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
)

// A Governor takes actions through their life.
type Governor struct {
	Ledger *Ledger
	Host   Host
	// Gate, unless nil, may forbid an action's next state. Nobody else can write to the ledger while it is asked.
	Gate func(ctx context.Context, a *Action, next State, actor string) error
}

// Own is the actor of what follows with nobody's decision.
const Own = "thymus"

func (g *Governor) gate(ctx context.Context, a *Action, next State, actor string) error {
	if g.Gate == nil {
		return nil
	}
	return g.Gate(ctx, a, next, actor)
}

// PlanLife is how long a proposal may wait to be approved and executed.
const PlanLife = 30 * time.Minute

// Why a step is refused. Each refusal of a decision or an execution is on the ledger, but for the Gate's.
var (
	ErrRefused = errors.New("refused") // with the reason why

	ErrNotAdvertised = errors.New("the container's state does not allow that")
	ErrWrongState    = errors.New("the action's state does not allow that")
	ErrWrongHash     = errors.New("the hash is not that of the plan")
	ErrExpired       = errors.New("the plan has expired")
	ErrDrift         = errors.New("the container has changed since the plan was made")
)

// A Request is somebody's decision on a plan, or their order to execute it.
type Request struct {
	Action, PlanHash string
	Actor, Reason    string
}

// Propose records a plan for a container as it is now, to wait for approval.
func (g *Governor) Propose(ctx context.Context, origin Origin, target *docker.Container, capability, actor, reason string) (Action, error) {
	if allowed := Advertised(target); !slices.Contains(allowed, capability) {
		return Action{}, fmt.Errorf("%w: it is %s, and allows [%s]", ErrNotAdvertised, target.Status, strings.Join(allowed, " "))
	}
	now, typed := g.Host.Now().UTC(), FindCapability(capability)
	e := Entry{
		Action: "act-" + strings.ToLower(rand.Text()[:12]), Kind: string(PendingApproval), Time: now, Actor: actor, Note: reason, ExpiresAt: now.Add(PlanLife),
		Plan: &Plan{
			Origin: origin, ResourceID: target.ID, ResourceName: target.Name, TargetState: typed.stateOf(target),
			Capability: capability, Parameters: typed.parametersFor(target),
		},
	}
	var a Action
	a.Apply(e)
	err := g.Ledger.Append(ctx, func() ([]Entry, error) { return []Entry{e}, g.gate(ctx, &a, PendingApproval, actor) })
	return a, unrecorded("the proposal", err)
}

func unrecorded(what string, err error) error {
	if err == nil || errors.Is(err, ErrRefused) {
		return err
	}
	return fmt.Errorf("record %s: %w", what, err)
}

// Approve allows one execution.
func (g *Governor) Approve(ctx context.Context, r Request) error {
	_, err := g.advance(ctx, r, Approved, nil, PendingApproval)
	return err
}

// Reject ends an action that has not begun to execute.
func (g *Governor) Reject(ctx context.Context, r Request) error {
	_, err := g.advance(ctx, r, Rejected, nil, PendingApproval, Approved)
	return err
}

// Execute runs an approved plan, at most once: the ledger has it as executing before it starts, so
// neither a second caller nor a crash can run it again.
func (g *Governor) Execute(ctx context.Context, r Request) error {
	a, err := g.Ledger.Action(ctx, r.Action)
	if err != nil {
		return err
	}
	// The engine may be slow, and an emergency stop must not wait for the ledger's lock meanwhile.
	a, err = g.advance(ctx, r, Executing, g.checkDrift(ctx, &a), Approved)
	if err != nil {
		return err
	}
	outcome := Entry{Kind: string(Completed)}
	failure := FindCapability(a.Capability).run(ctx, g.Host, &a.Plan)
	if failure != nil {
		outcome = Entry{Kind: string(Failed), Note: failure.Error()}
	}
	return errors.Join(failure, g.note(ctx, a.ID, outcome))
}

// Withdraw ends an action that is still waiting, as expired.
func (g *Governor) Withdraw(ctx context.Context, action, why string) error {
	return g.end(ctx, action, Expired, why, PendingApproval, Approved)
}

// Abandon ends an execution whose outcome was never recorded. Its caller must know that nobody is still at it.
func (g *Governor) Abandon(ctx context.Context, action string) error {
	return g.end(ctx, action, Failed, "it was cut short, so whether it took effect is unknown; it will not be run again", Executing)
}

func (g *Governor) end(ctx context.Context, action string, last State, why string, from ...State) error {
	return g.Ledger.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if a, err := readAction(ctx, tx, action); err != nil || !slices.Contains(from, a.State) {
			return err
		}
		return appendEntry(ctx, tx, Entry{Action: action, Kind: string(last), Time: g.Host.Now().UTC(), Actor: Own, Note: why})
	})
}

// note records what has already happened, so it goes on even if ctx is done.
func (g *Governor) note(ctx context.Context, action string, e Entry) error {
	e.Action, e.Time, e.Actor = action, g.Host.Now().UTC(), Own
	return g.Ledger.transact(context.WithoutCancel(ctx), func(ctx context.Context, tx *sql.Tx) error { return appendEntry(ctx, tx, e) })
}

func (g *Governor) checkDrift(ctx context.Context, a *Action) error {
	target, err := g.Host.Inspect(ctx, a.ResourceID)
	if docker.IsNotFound(err) {
		return fmt.Errorf("%w: it is gone", ErrDrift)
	}
	if err != nil {
		return err
	}
	return a.Drift(&target)
}

// Drift says how the plan's target is no longer as it was, or returns nil.
func (p *Plan) Drift(target *docker.Container) error {
	capability := FindCapability(p.Capability)
	if capability == nil {
		return fmt.Errorf("this thymus has no capability %q", p.Capability)
	}
	if now := capability.stateOf(target); now.String() != p.TargetState.String() {
		return fmt.Errorf("%w: it was %s, and is %s", ErrDrift, p.TargetState, now)
	} else if now != p.TargetState {
		return fmt.Errorf("%w: it has been restarted", ErrDrift)
	}
	if !capability.allowed(target) || !maps.Equal(capability.parametersFor(target), p.Parameters) {
		return fmt.Errorf("%w: its networks or limits are not as they were", ErrDrift)
	}
	return nil
}

// advance moves an action to the next state, or records why it may not.
func (g *Governor) advance(ctx context.Context, r Request, next State, drift error, from ...State) (a Action, refusal error) {
	err := g.Ledger.transact(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		if a, err = readAction(ctx, tx, r.Action); err != nil {
			return err
		}
		entry := Entry{Action: a.ID, Kind: string(next), Time: g.Host.Now().UTC(), Actor: r.Actor, Note: r.Reason, PlanHash: r.PlanHash}
		switch {
		case !slices.Contains(from, a.State):
			refusal = fmt.Errorf("%w: it is %s", ErrWrongState, a.State)
		case r.PlanHash != a.PlanHash:
			refusal = ErrWrongHash
		case !entry.Time.Before(a.ExpiresAt):
			refusal = ErrExpired
		case drift != nil && !errors.Is(drift, ErrDrift):
			return drift // the engine did not answer, so nothing is known against the plan
		default:
			refusal = drift
		}
		if refusal == nil {
			if err := g.gate(ctx, &a, next, r.Actor); err != nil {
				return err
			}
			return appendEntry(ctx, tx, entry)
		}
		entry.Kind, entry.Note = EntryRefused, fmt.Sprintf("not %s: %v", next, refusal)
		if err := appendEntry(ctx, tx, entry); err != nil {
			return err
		}
		// A plan that has lapsed or drifted must not come back to life.
		entry.Actor, entry.Note, entry.PlanHash = Own, refusal.Error(), ""
		switch {
		case errors.Is(refusal, ErrExpired):
			entry.Kind = string(Expired)
		case errors.Is(refusal, ErrDrift):
			entry.Kind = string(Failed)
		default:
			return nil
		}
		return appendEntry(ctx, tx, entry)
	})
	if err != nil {
		return a, unrecorded("the step to "+string(next), err)
	}
	if refusal != nil {
		return a, fmt.Errorf("%w: %w", ErrRefused, refusal)
	}
	return a, nil
}
