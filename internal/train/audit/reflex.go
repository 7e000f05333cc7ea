package audit

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// A reflex answers each alert with the same moves, and never reads what an inspection finds.
type reflex struct {
	moves []sim.Kind
	// A careful one asks only for what would be approved. It may not inspect, or that would be reading the result.
	careful bool
}

// apparentCure stands for the cure of the vector that the alert names.
const apparentCure = sim.Kind(sim.Kinds)

func (r reflex) String() string {
	var names []string
	for _, k := range r.moves {
		if k == apparentCure {
			names = append(names, "its apparent cure")
		} else {
			names = append(names, k.String())
		}
	}
	if r.careful {
		return "at each alert, if it would be approved: " + strings.Join(names, ", ")
	}
	return "at each alert: " + strings.Join(names, ", ")
}

type twitcher struct {
	reflex
	queue []sim.Action
}

func (t *twitcher) Act(o *sim.Observation) (a sim.Action) {
	for _, e := range o.News() {
		if e.Kind != sim.Alert {
			continue
		}
		for _, k := range t.moves {
			if k == apparentCure {
				k = e.Vector.Cure()
			}
			t.queue = append(t.queue, sim.Action{Kind: k, Target: e.Subject, Port: o.Hosts[e.Subject].PortNumber(0)})
		}
	}
	for len(t.queue) > 0 {
		a, t.queue = t.queue[0], t.queue[1:]
		if o.Check(a) == sim.Legal && (!t.careful || !a.Kind.NeedsApproval() || o.Margin(a, o.Approver(a.Kind)) >= 0) {
			return a
		}
	}
	return sim.Action{}
}

func (r reflex) strategy(*Audit) arena.Strategy {
	return arena.Agent(func(int) arena.Player { return &twitcher{reflex: r} }).Play
}

func bestReflex(ctx context.Context, a *Audit) (contender, error) {
	return search(ctx, a, arena.Search[reflex]{Episodes: a.Search / 10, Mutate: mutateReflex, Starts: []reflex{
		{moves: []sim.Kind{apparentCure}, careful: true}, {moves: []sim.Kind{sim.ScanLogs, apparentCure}},
		{moves: []sim.Kind{sim.IsolateNode}}, {moves: []sim.Kind{sim.DeployHoneypot, sim.RestoreBackup}},
	}})
}

// mutateReflex adds, removes or replaces one move.
func mutateReflex(r reflex, dice *rand.Rand) reflex {
	choices := append([]sim.Kind{apparentCure, sim.EscalateAlert, sim.EnableIDS, sim.Wait}, treatments...)
	if !r.careful {
		choices = append(choices, sim.ScanLogs, sim.DeployHoneypot)
	}
	at := dice.IntN(len(r.moves) + 1)
	added := []sim.Kind{choices[dice.IntN(len(choices))]}[:min(dice.IntN(3), 1)]
	if moves := slices.Concat(r.moves[:at], added, r.moves[min(at+dice.IntN(2), len(r.moves)):]); len(moves) > 0 {
		r.moves = moves
	}
	return r
}
