package qualify

import (
	"context"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/rehearsal"
)

// Rehearse is Run on the scenario's recording, with the same tools, lifecycle and record. It uses no engine and no folder.
func Rehearse(ctx context.Context, job Job) *record.Run {
	job.RemediationAuthorised = true
	r := newRun(job)
	stage := rehearsal.NewStage(r.Scenario, r.ID)
	r.ground, r.record.Agent = stage, r.record.Agent.Rehearsing()

	provision := func(ctx context.Context) error {
		if err := stage.Set(r.record); err != nil {
			return err
		}
		for _, f := range r.Scenario.Faults {
			r.record.Confirmed[f.ID] = time.Now().UTC()
		}
		ledger, err := govern.ScratchLedger(ctx)
		if err == nil {
			r.startPatrol(stage, ledger)
		}
		return err
	}
	recorded := func(context.Context) error { return nil }
	return r.perform(ctx, phases{record.Provision: provision, record.Inject: recorded, record.Collect: recorded, record.Revert: recorded})
}
