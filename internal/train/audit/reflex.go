package audit

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// A reflex answers each alert with the same moves, and never checks whether the alert is true.
type reflex []sim.Kind

// apparentCure stands for the cure of the vector that the alert names.
const apparentCure = sim.Kind(sim.Kinds)

func (r reflex) String() string {
	var names []string
	for _, k := range r {
		if k == apparentCure {
			names = append(names, "its apparent cure")
		} else {
			names = append(names, k.String())
		}
	}
	return fmt.Sprint("at each alert: ", strings.Join(names, ", "))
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
		for _, k := range t.reflex {
			if k == apparentCure {
				k = e.Vector.Cure()
			}
			t.queue = append(t.queue, sim.Action{Kind: k, Target: e.Subject, Port: o.Hosts[e.Subject].PortNumber(0)})
		}
	}
	for len(t.queue) > 0 {
		if a, t.queue = t.queue[0], t.queue[1:]; o.Check(a) == sim.Legal {
			return a
		}
	}
	return sim.Action{}
}

func (r reflex) strategy(*Audit) arena.Strategy {
	return arena.Agent(func(int) arena.Player { return &twitcher{reflex: r} }).Play
}

func bestReflex(ctx context.Context, a *Audit) (contender, error) {
	choices := append([]sim.Kind{apparentCure, sim.EscalateAlert, sim.EnableIDS, sim.DeployHoneypot, sim.Wait}, treatments...)
	return search(ctx, a, arena.Search[reflex]{
		Episodes: a.Search / 10,
		Starts:   []reflex{{apparentCure}, {sim.IsolateNode}, {sim.RestoreBackup}, {sim.DeployPatch, sim.RotateCredentials}},
		Mutate: func(r reflex, dice *rand.Rand) reflex {
			at := dice.IntN(len(r) + 1)
			added := []sim.Kind{choices[dice.IntN(len(choices))]}[:min(dice.IntN(3), 1)]
			if next := slices.Concat(r[:at], added, r[min(at+dice.IntN(2), len(r)):]); len(next) > 0 {
				return next
			}
			return r
		},
	})
}
