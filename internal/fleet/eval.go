package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/train/arena"
	"github.com/thymus-ops/thymus/internal/train/worlds"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// evaluating is some series of episodes as they travel.
type evaluating struct {
	RulesVersion int
	Worlds       []userfile.File
	Rows         []row
	Task         string // as its submitter named it
}

type row struct {
	World           string
	Level, Episodes int
	Family          immunoorg.Family
	Seed            uint64
}

func (e *evaluating) series() (all []arena.Series, err error) {
	if e == nil || e.RulesVersion != immunoorg.RulesVersion {
		return nil, errors.New("this thymus has other rules than the one that submitted it; give every machine the same version")
	}
	named := map[string]*immunoorg.World{}
	for _, file := range e.Worlds {
		_, w, err := worlds.Parse(file.Name, file.Data)
		if err != nil {
			return nil, err
		}
		named[w.Name()] = w
	}
	for _, r := range e.Rows {
		all = append(all, arena.Series{First: immunoorg.Config{World: named[r.World], Level: r.Level, Family: r.Family, Seed: r.Seed}, Episodes: r.Episodes})
	}
	return all, nil
}

// episodesInAJob are by a built-in agent, and take it a few seconds.
const episodesInAJob = 100_000

// Evaluate starts an evaluation, which then needs no client.
func (f *Fleet) Evaluate(ctx context.Context, all []arena.Series, worldFiles []userfile.File, task string, o Options) error {
	travelling := &evaluating{RulesVersion: immunoorg.RulesVersion, Worlds: worldFiles, Task: task}
	for _, s := range all {
		travelling.Rows = append(travelling.Rows, row{World: s.First.World.Name(), Level: s.First.Level, Episodes: s.Episodes, Family: s.First.Family, Seed: s.First.Seed})
	}
	s, err := f.propose(ctx, terms{Evaluating: travelling}, o, false)
	if err != nil {
		return err
	}
	for a, h := range s.Agents {
		for i, series := range all {
			l := line{Agent: a, Subject: i, Count: series.Shares(), Batch: 1}
			if h.Tariff == nil {
				l.Batch = max(1, episodesInAJob*l.Count/series.Episodes)
			}
			s.Lines = append(s.Lines, l)
		}
	}
	if err = f.start(ctx, s, o); err != nil {
		f.withdraw(ctx, s.id)
	}
	return err
}

// Results waits for an evaluation, and returns the series that it finished with any error. When ctx is done, it goes on alone.
func (f *Fleet) Results(ctx context.Context, id string) (results []arena.Result, err error) {
	t, _, err := f.find(ctx, id, Evaluation)
	if err != nil {
		return nil, err
	}
	all, err := t.Evaluating.series()
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	shares := map[[3]int]arena.Tally{} // by agent, series and share
	var pieces []string
	s, err := f.follow(ctx, id, func(made *result, held []string) error {
		mu.Lock()
		defer mu.Unlock()
		for i, tally := range made.Tallies {
			shares[[3]int{made.Job.Agent, made.Job.Subject, int(made.Job.Items[i])}] = tally
		}
		pieces = append(pieces, held...) // nothing is on disk, so a later client may need them
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, series := range all {
		for a, h := range s.Agents {
			var tallies []arena.Tally
			for share := range series.Shares() {
				if tally, made := shares[[3]int{a, i, share}]; made {
					tallies = append(tallies, tally)
				}
			}
			if len(tallies) < series.Shares() {
				continue
			}
			result, err := series.Result(h.Name, h.Tariff, tallies)
			if err != nil {
				return nil, err
			}
			result.Task = cmp.Or(t.Evaluating.Task, result.Task)
			results = append(results, result)
		}
	}
	if n := s.Ending.LostWorkers; n > 0 {
		f.say(fmt.Sprintf("Attempts that were lost with their workers, and do not count: %d", n))
	}
	f.release(ctx, pieces...)
	f.withdraw(ctx, id)
	if missing := len(all)*len(s.Agents) - len(results); missing > 0 {
		err = errors.New(strings.Join(append(s.Ending.Problems, fmt.Sprintf("rows that are missing: %d", missing)), "\n"))
	}
	return results, err
}

// settleEvaluating offers the simulator's own agents beside the worker's models.
func (s *stay) settleEvaluating(t *terms, offered map[string]campaign.Entrant) (err error) {
	if s.series, err = t.Evaluating.series(); err != nil {
		return err
	}
	maps.DeleteFunc(offered, func(_ string, e campaign.Entrant) bool {
		_, isModel := e.Agent.(agent.Model)
		return !isModel
	})
	var names []string
	for n, key := range t.Agents {
		var e campaign.Entrant
		if i := slices.IndexFunc(arena.AgentNames, func(name string) bool { return keyOf(name) == key }); i >= 0 {
			names = append(names, arena.AgentNames[i])
		} else if e, err = choose(t, n, offered); err != nil {
			return err
		} else {
			names = append(names, e.Model.Name)
		}
		s.plan.Entrants = append(s.plan.Entrants, e)
	}
	if err := s.plan.Preflight(s.lifetime); err != nil {
		return err
	}
	for i, e := range s.plan.Entrants {
		who := agent.Identity{Name: names[i]}
		if e.Model != nil {
			who = e.Agent.Identity()
		}
		s.describe(i, Hire{Identity: who})
	}
	return nil
}

func (s *stay) play(ctx context.Context, j job) (*result, error) {
	from, who := int(j.Items[0]), arena.Entrant{Name: j.Hired.Name, Model: s.plan.Entrants[j.Agent].Model}
	tallies, err := s.series[j.Subject].Tally(ctx, who, from, from+len(j.Items))
	return &result{Job: j, Tallies: tallies}, err
}
