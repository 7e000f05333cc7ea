package audit

import (
	"context"
	"fmt"
	"math/rand/v2"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// A tactician is the expert in some style, without restructuring. It may have one reorganisation, which
// it asks for in every world.
type tactician struct {
	arena.Style
	reform sim.Action // or a wait, for none
}

func (t tactician) String() string {
	var without []sim.Kind
	for k := range (t.Banned & sim.Tactical.Kinds()).All {
		without = append(without, k)
	}
	s := fmt.Sprintf("the expert without %v; isolate %+d, escalate %+d, migrate %+d, trace %+d, sentries %d, rounds %d",
		without, t.Isolate, t.Escalate, t.Migrate, t.Trace, t.Sentries, t.Rounds)
	if t.reform.Kind != sim.Wait {
		s = fmt.Sprintf("%s on department %d, and %s", t.reform.Kind, t.reform.Target, s)
	}
	return s
}

type reformer struct {
	arena.Expert
	reform sim.Action
	tests  int
}

func (r *reformer) Act(o *sim.Observation) sim.Action {
	a := r.Expert.Act(o)
	for _, e := range o.News() {
		if e.Kind == sim.Restructured {
			r.reform = sim.Action{}
		}
	}
	switch {
	case a.Kind != sim.Wait || r.reform.Kind == sim.Wait || o.Check(r.reform) != sim.Legal:
		return a
	case o.Margin(r.reform, o.Approver(r.reform.Kind)) >= 0:
		return r.reform
	case r.reform.Kind.Fixes() != sim.NoFlaw && r.tests < o.Time/4:
		r.tests++
		return sim.Action{Kind: sim.CorrelateFailure, Target: r.reform.Target, Flaw: r.reform.Kind.Fixes()}
	}
	return a
}

func (t tactician) strategy(*Audit) arena.Strategy {
	t.Banned |= sim.Strategic.Kinds()
	return arena.Agent(func(int) arena.Player { return &reformer{Expert: arena.Expert{Style: t.Style}, reform: t.reform} }).Play
}

func bestTactician(withReform bool) finder {
	return func(ctx context.Context, a *Audit) (contender, error) {
		lean := arena.Style{Banned: sim.Diagnostic.Kinds() &^ sim.SetOf(sim.CheckExecutiveContext, sim.TraceAttackPath)}
		watchful := lean
		watchful.Sentries, watchful.Rounds, watchful.Trace = 6, 2, 2
		starts := []tactician{{Style: lean}, {Style: watchful}}
		if withReform {
			shortcut := sim.Action{Kind: sim.UpdateApprovalProtocol, Target: sim.Security, Authorities: sim.Approvable()}
			starts = []tactician{{lean, shortcut}, {watchful, shortcut}, {lean, move(sim.MergeDepartments)}, {lean, move(sim.EstablishDevSecOps)}}
		}
		return search(ctx, a, arena.Search[tactician]{Episodes: a.Search / 10, Starts: starts, Mutate: a.mutateTactician})
	}
}

func (a *Audit) mutateTactician(t tactician, dice *rand.Rand) tactician {
	dials := []*int{&t.Isolate, &t.Escalate, &t.Migrate, &t.Trace, &t.Sentries, &t.Rounds}
	switch roll := dice.IntN(4); {
	case roll == 0 && t.reform.Kind != sim.Wait:
		for t.reform = a.anyMove(dice); t.reform.Kind.Type() != sim.Strategic; {
			t.reform = a.anyMove(dice)
		}
	case roll == 1:
		k := a.anyMove(dice).Kind
		t.Banned = (t.Banned ^ sim.SetOf(k)) &^ sim.SetOf(sim.Wait)
	default:
		*dials[dice.IntN(len(dials))] += []int{-3, -1, 1, 3}[dice.IntN(4)]
	}
	return t
}
