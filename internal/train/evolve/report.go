package evolve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// Caveat goes with every report.
const Caveat = "These are results about the ImmunoOrg simulation, with its built-in expert as the defender. They are not evidence about a real organisation."

// A Report is what an evolution found. Its figures come from test seeds, which the search never saw.
type Report struct {
	Caveat   string `json:"caveat"`
	World    string `json:"world"`
	Level    int    `json:"level"`
	Episodes int    `json:"episodes"` // for each figure

	Today    Figures  `json:"today"`    // the reward with no change
	Changes  []Change `json:"changes"`  // in the order to make them; empty if none clearly helped
	Together Figures  `json:"together"` // the gain from all of them
	// Adapted is their gain once attackers have had time to evolve against each org chart, today's and the new one.
	Adapted stats.Interval `json:"adapted"`

	Hardest     []HardWorld  `json:"hardest"`
	Generations []Generation `json:"generations"`
}

// Figures are against the attackers that seeds draw, and against those that evolved.
type Figures struct {
	Ordinary stats.Interval `json:"ordinary"`
	Evolved  stats.Interval `json:"evolved"`
}

// A Change is one reorganisation, and what it adds to the others.
type Change struct {
	Description string          `json:"description"`
	Action      json.RawMessage `json:"action"`
	Gain        Figures         `json:"gain"`
}

// A HardWorld is today's company under one of the attackers that evolved, less its choice of teams.
type HardWorld struct {
	Company sim.Company    `json:"-"`
	File    string         `json:"file"`
	Expert  stats.Interval `json:"expert"` // its reward there
}

// HardWorlds is the most that a report has.
const HardWorlds = 5

func split(name string) uint64 {
	s, _ := sim.FindSplit(name) // the names here are the simulator's own
	return s.First
}

func (s *search) report(ctx context.Context, finalists []chart, history []Generation) (*Report, error) {
	evolved, err := s.rank(ctx, s.champions)
	if err != nil {
		return nil, err
	}
	best, err := s.choose(ctx, finalists, append(slices.Repeat([]attacker{s.ordinary}, len(evolved)), evolved...))
	if err != nil {
		return nil, err
	}

	lessons, err := s.lessons(ctx)
	if err != nil {
		return nil, err
	}
	var nemeses [2]attacker
	for i, c := range []chart{nil, best} {
		if nemeses[i], err = s.nemesis(ctx, c, evolved); err != nil {
			return nil, err
		}
	}

	// After an error, judge does nothing.
	judge := func(c chart, opponents ...attacker) arena.Returns {
		returns := make(arena.Returns, s.Judged)
		if err == nil {
			var played arena.Returns
			played, err = s.play(ctx, c, opponents, split("test"), s.Judged)
			copy(returns, played)
		}
		return returns
	}
	zero := make(arena.Returns, s.Judged)
	ordinary, hard := judge(nil, s.ordinary), judge(nil, evolved...)
	ordinaryAfter, hardAfter := judge(best, s.ordinary), judge(best, evolved...)
	r := &Report{
		Caveat: Caveat, World: s.ordinary.world.Name(), Level: s.Company.Level, Episodes: s.Judged, Generations: history, Changes: []Change{},
		Today: Figures{ordinary.Over(zero), hard.Over(zero)}, Together: Figures{ordinaryAfter.Over(ordinary), hardAfter.Over(hard)},
	}
	if len(best) > 0 {
		r.Adapted = judge(best, nemeses[1]).Over(judge(nil, nemeses[0]))
	}
	for i, a := range best {
		gain := Figures{ordinaryAfter.Over(judge(best.without(i), s.ordinary)), hardAfter.Over(judge(best.without(i), evolved...))}
		r.Changes = append(r.Changes, Change{s.describe(a), s.start.AppendAction(nil, a), gain})
	}
	for i, a := range lessons {
		w := HardWorld{Company: s.Company, Expert: judge(nil, a).Over(zero)}
		w.Company.Name, w.Company.Campaigns = fmt.Sprintf("%.20s-hard-%d", r.World, i+1), a.campaigns
		r.Hardest = append(r.Hardest, w)
	}
	return r, err
}

// nemesis goes on evolving the champions against one org chart, which can no longer answer.
func (s *search) nemesis(ctx context.Context, c chart, champions []attacker) (_ attacker, err error) {
	offence := champions[:min(len(champions), attackers)]
	for n := 0; n < 2*s.Generations && err == nil; n++ {
		offence, _, err = s.attack(ctx, offence, c)
	}
	if err != nil {
		return attacker{}, err
	}
	return offence[0], nil
}

// lessons makes training tasks of the hardest champions. Their teams are left to the seed, since a player
// would memorise where the flaws are. No two have the same flaws and vectors.
func (s *search) lessons(ctx context.Context) (lessons []attacker, err error) {
	seen := map[string]bool{}
	for _, a := range s.champions {
		campaigns, traits := slices.Clone(a.campaigns), []string(nil)
		for i := range campaigns {
			campaigns[i].Team, traits = s.given()[i].Team, append(traits, campaigns[i].Flaw, campaigns[i].Vector)
		}
		slices.Sort(traits)
		if key := fmt.Sprint(traits); !seen[key] {
			if a, err = s.attackerWith(campaigns); err != nil {
				return nil, err
			}
			lessons, seen[key] = append(lessons, a), true
		}
	}
	lessons, err = s.rank(ctx, lessons)
	return lessons[:min(len(lessons), HardWorlds)], err
}

// rank returns the attackers that differ, hardest first.
func (s *search) rank(ctx context.Context, all []attacker) (ranked []attacker, err error) {
	rewards := map[*sim.World]float64{}
	for _, a := range all {
		if slices.ContainsFunc(ranked, func(other attacker) bool { return slices.Equal(other.campaigns, a.campaigns) }) {
			continue
		}
		returns, err := s.play(ctx, nil, []attacker{a}, split("validation"), s.Episodes)
		if err != nil {
			return nil, err
		}
		ranked, rewards[a.world] = append(ranked, a), returns.Mean()
	}
	slices.SortStableFunc(ranked, func(a, b attacker) int { return cmp.Compare(rewards[a.world], rewards[b.world]) })
	return ranked, nil
}

// choose takes the best finalist on validation seeds, and drops each change that does not clearly earn its place.
func (s *search) choose(ctx context.Context, finalists []chart, opponents []attacker) (best chart, err error) {
	var most arena.Returns
	for _, c := range finalists {
		returns, err := s.play(ctx, c, opponents, split("validation"), s.Judged)
		if err != nil {
			return nil, err
		}
		if most == nil || returns.Mean() > most.Mean() {
			best, most = c, returns
		}
	}
	for i := len(best) - 1; i >= 0; i-- {
		without := best.without(i)
		if !s.allowed(without) {
			continue
		}
		returns, err := s.play(ctx, without, opponents, split("validation"), s.Judged)
		if err != nil {
			return nil, err
		}
		if most.Over(returns).Low <= 0 {
			best, most = without, returns
		}
	}
	return best, nil
}

func (s *search) describe(a sim.Action) string {
	text := a.Kind.String() + " " + s.start.DepartmentID(a.Target)
	switch {
	case a.Kind.Target() == sim.DepartmentPair:
		text += " " + s.start.DepartmentID(a.Secondary)
	case a.Kind == sim.UpdateApprovalProtocol && a.Authorities == sim.Approvable():
		text += " (every action)"
	case a.Kind == sim.UpdateApprovalProtocol && a.Authorities.Has(sim.IsolateNode):
		text += " (tactical actions)"
	case a.Kind == sim.UpdateApprovalProtocol:
		text += " (strategic actions)"
	}
	return text
}
