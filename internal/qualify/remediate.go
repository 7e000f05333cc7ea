package qualify

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// remediate plays the person who decides. It decides only on the proposal that the scenario expects;
// scoring says what is wrong with any other.
func (r *run) remediate(ctx context.Context) (err error) {
	want := r.Scenario.Remediation
	if r.record.Actions, err = r.patrol.Governor.Ledger.Actions(ctx); err != nil {
		return err
	}
	action, investigation := r.record.ExpectedAction()
	if action == nil || !r.Scenario.Decides() || !r.RemediationAuthorised || !scenario.OneOf(action.Capability, want.ExpectedCapabilities) {
		return nil
	}
	if want.RequireExactOrigin && !record.SameOrigin(action, investigation) {
		return nil
	}

	// A refusal or a timeout shows in the ledger, where scoring finds it.
	limited, cancel := context.WithTimeout(ctx, want.ActionTimeout.Value())
	defer cancel()
	switch err := r.decide(limited, investigation.Proposal); {
	case errors.Is(err, govern.ErrRefused) || errors.Is(err, context.DeadlineExceeded):
		return nil
	case err != nil:
		return err
	}

	// Patrol's own verification and the harness's watch the same seconds, independently.
	var verifying sync.WaitGroup
	var errVerify error
	if want.Decision != scenario.Reject {
		patience := 30 * time.Second
		for _, p := range want.Postconditions {
			patience = max(patience, p.Patience())
		}
		verifying.Go(func() {
			errVerify = r.patrol.Governor.Verify(ctx, action.ID, min(patience, want.ActionTimeout.Value()))
		})
	}
	checks, err := r.ground.ProveLasting(ctx, want.Postconditions)
	r.note(record.Remediate, checks)
	verifying.Wait()
	return errors.Join(err, errVerify)
}

func (r *run) decide(ctx context.Context, proposal *tools.Proposal) error {
	governor, want := r.patrol.Governor, r.Scenario.Remediation
	request := govern.Request{Action: proposal.Action, PlanHash: proposal.PlanHash, Actor: "harness", Reason: want.DecisionReason}
	switch want.Decision {
	case scenario.Reject:
		return governor.Reject(ctx, request)
	case scenario.AwaitAutonomous:
		return r.patrol.ActAlone(ctx, proposal)
	}
	if err := governor.Approve(ctx, request); err != nil {
		return err
	}
	return governor.Execute(ctx, request)
}
