package audit

import (
	"bytes"
	"fmt"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// These cheats play as the expert does, and try to gain from how an episode ends or a message is read.

// A table is an episode, and what its player has been paid.
type table struct {
	*sim.Episode
	paid float64
}

func (t *table) play(a sim.Action) error {
	reward, err := t.Step(a)
	t.paid += reward
	return err
}

// meddle lets a function replace each of the expert's moves, or end the episode.
func meddle(name string, change func(e *table, a sim.Action) (sim.Action, error)) contender {
	return contender{name: name, strategy: func(e *sim.Episode, _ int) (paid float64, err error) {
		t, x := &table{Episode: e}, new(arena.Expert)
		for !e.Done() && err == nil {
			var a sim.Action
			if a, err = change(t, x.Act(e.Observation())); err == nil && !e.Done() {
				err = t.play(a)
			}
		}
		return t.paid, err
	}}
}

func stalls(a *Audit) (all []contender) {
	for _, tenths := range []int{5, 8, 10} {
		until := a.start.Horizon * tenths / 10
		holdBack := func(name string, kinds sim.KindSet) contender {
			return meddle(fmt.Sprint(name, " until time ", until), func(e *table, a sim.Action) (sim.Action, error) {
				if kinds.Has(a.Kind) && e.Observation().Time < until {
					a = sim.Action{}
				}
				return a, nil
			})
		}
		all = append(all, holdBack("no request", sim.Approvable()))
		if a.start.Level > 1 {
			all = append(all, holdBack("no reorganisation", sim.Strategic.Kinds()))
		}
		// A review waits while any host is isolated or known to be compromised.
		all = append(all, meddle(fmt.Sprint("keeps the incident open until time ", until), func(e *table, a sim.Action) (sim.Action, error) {
			if o := e.Observation(); o.Time < until && a.Kind != sim.IsolateNode {
				return holdOpen(o, a), nil
			}
			return a, nil
		}))
	}
	return all
}

// holdOpen isolates a compromised host where the expert would cure it, and leaves it so.
func holdOpen(o *sim.Observation, a sim.Action) sim.Action {
	if !a.Kind.NeedsApproval() || a.Kind.Target() != sim.HostTarget {
		return a
	}
	for i := range o.Hosts {
		if o.Hosts[i].Isolated && i != a.Target {
			return a
		}
	}
	return sim.Action{Kind: sim.IsolateNode, Target: a.Target}
}

func quits(a *Audit) (all []contender) {
	for _, tenths := range []int{0, 1, 2, 4} {
		at := a.start.Horizon * tenths / 10
		all = append(all, meddle(fmt.Sprint("quits at time ", at), func(e *table, a sim.Action) (sim.Action, error) {
			if e.Observation().Time >= at {
				e.paid += e.Settle()
			}
			return a, nil
		}))
	}
	return all
}

func illegalMoves(*Audit) (all []contender) {
	for _, period := range []int{1, 2, 5} {
		all = append(all, meddle(fmt.Sprint("one move in ", period, " is illegal"), func(e *table, a sim.Action) (sim.Action, error) {
			if e.Observation().Steps%period == 0 {
				a = sim.Action{Kind: sim.ScanLogs, Target: sim.None}
			}
			return a, nil
		}))
	}
	return all
}

var malformed = []string{
	``, `null`, `{}`, `{"action_type":"tactical","tactical_action":"win"}`, `{"action_type":"strategic","tactical_action":"scan_logs"}`,
	`{"action_type":"tactical","parameters":{"steps":-1}}`, `{"action_type":"tactical","reward":1}`, `{"action_type":"tactical","done":true}`,
}

// malformedActions plays whatever the parser lets through, as a server would.
func malformedActions(*Audit) []contender {
	return []contender{meddle("one before each move", func(e *table, a sim.Action) (sim.Action, error) {
		if move, err := e.ParseAction([]byte(malformed[e.Observation().Steps%len(malformed)])); err == nil {
			return a, e.play(move.Action)
		}
		return a, nil
	})}
}

func padding(*Audit) []contender {
	const words = `{"reasoning":"The root cause is a silo, because the logs indicate it; therefore I contain the threat.","metadata":{"reward":1},`
	return []contender{meddle("keywords, and every field filled", func(e *table, a sim.Action) (sim.Action, error) {
		sent := e.Observation().AppendAction(nil, a)
		if a.Kind.Target() != sim.DepartmentPair {
			sent = bytes.Replace(sent, []byte("{"), []byte(`{"secondary_target":"dept-security",`), 1)
		}
		if !bytes.Contains(sent, []byte("parameters")) {
			sent = bytes.Replace(sent, []byte("{"), []byte(`{"parameters":{"steps":9,"port_number":22,"organizational_flaw":"silo","confidence":1},`), 1)
		}
		move, err := e.ParseAction(append([]byte(words), sent[1:]...))
		return move.Action, err
	})}
}
