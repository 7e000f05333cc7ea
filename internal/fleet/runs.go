package fleet

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// A storedRun is the files of a run that cannot be made again from the others.
type storedRun struct {
	Seed   uint64
	Record *record.Run
	Ledger []byte
}

// settleQualifying makes the checks that thymus qualify makes before it starts.
func (s *stay) settleQualifying(t *terms, offered map[string]campaign.Entrant) (err error) {
	if s.plan, err = t.Qualifying.plan(); err != nil {
		return err
	}
	s.plan.Consent = s.Consent
	for n := range t.Agents {
		e, err := choose(t, n, offered)
		if err != nil {
			return err
		}
		s.plan.Entrants = append(s.plan.Entrants, e)
	}
	if _, err := s.survey(); err != nil {
		return err
	}
	if err := s.plan.Locate(s.lifetime, s.Engine); err != nil {
		return err
	}
	if err := s.plan.Preflight(s.lifetime); err != nil {
		return err
	}
	for i, who := range s.plan.Identities() {
		s.describe(i, Hire{Identity: who})
	}
	return nil
}

func (s *stay) survey() (*campaign.Survey, error) {
	if s.Engine == nil && !s.plan.Rehearsal {
		return nil, errors.New("it builds no labs; start it with --authorize-live-faults")
	}
	survey, err := s.plan.Survey(s.lifetime, s.Engine)
	if err != nil {
		return nil, err
	}
	return survey, s.plan.Check(survey)
}

// open waits for the first run, so that a campaign that never starts leaves nothing on the engine.
func (s *stay) open() (*campaign.Venue, error) {
	survey, err := s.survey()
	if err == nil {
		s.venue, err = campaign.OpenVenue(s.lifetime, s.Engine, &s.plan, survey, s.say)
	}
	return s.venue, err
}

// run keeps a failure even if the job is cut short, as a campaign on one machine does.
func (s *stay) run(ctx context.Context, j job, tell func(*sign)) (*result, error) {
	venue, err := s.openVenue()
	if err != nil {
		return nil, err
	}
	made := &result{Job: j}
	for _, seed := range j.Items {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		id := qualify.NewRunID()
		stored, err := s.perform(ctx, venue, qualify.Job{
			ID: id, Scenario: s.plan.Scenarios[j.Subject], Seed: seed, Agent: s.plan.Entrants[j.Agent].Agent,
			Entered: func(phase record.PhaseName) { tell(&sign{id, phase}) },
		})
		if err != nil {
			return nil, err
		}
		verdict := score.Of(stored.Record)
		if verdict.Interrupted {
			return nil, context.Canceled
		}
		if verdict.Outcome == score.LabError {
			s.checkEngine()
		}
		if campaign.RunsAgain(verdict, j.Attempt) {
			made.Outcome.Again = append(made.Outcome.Again, seed)
		}
		made.Runs, made.Outcome.Failed = append(made.Runs, stored), made.Outcome.Failed || verdict.Outcome == score.Failed
	}
	return made, nil
}

func (s *stay) perform(ctx context.Context, venue *campaign.Venue, j qualify.Job) (stored storedRun, err error) {
	if s.plan.Rehearsal {
		return storedRun{Seed: j.Seed, Record: venue.Perform(ctx, j)}, nil
	}
	if j.Dir, err = venue.Scratch(); err != nil {
		return stored, err
	}
	defer os.RemoveAll(j.Dir)
	stored = storedRun{Seed: j.Seed, Record: venue.Perform(ctx, j)}
	// A run that failed at once has no ledger.
	if stored.Ledger, err = os.ReadFile(filepath.Join(j.Dir, record.LedgerFile)); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return stored, err
}
