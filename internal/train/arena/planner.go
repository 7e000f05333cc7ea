package arena

import (
	sim "github.com/thymus-ops/thymus/immunoorg"
)

// Planner is a Strategy that sees hidden state. It is no player: it shows how much there is left to learn.
// Wherever it would cure a host, it also tries other moves on forks, and plays the one that ends best.
func Planner(e *sim.Episode, _ int) (paid float64, err error) {
	var p informed
	for !e.Done() {
		best := p.act(e)
		if options := p.alternatives(best); len(options) > 0 {
			most := 0.0
			for _, a := range append(options, best) {
				reward, err := p.rollOut(e.Fork(), a)
				if err != nil {
					return 0, err
				}
				if reward >= most {
					best, most = a, reward
				}
			}
		}
		reward, err := e.Step(best)
		if err != nil {
			return 0, err
		}
		paid += reward
	}
	return paid, nil
}

// informed answers attacks as the expert does, but knows where to look. It must still gather the
// evidence that approvers want.
type informed struct{ Expert }

func (p informed) rollOut(e *sim.Episode, first sim.Action) (float64, error) {
	_, err := e.Step(first)
	for err == nil && !e.Done() {
		_, err = e.Step(p.act(e))
	}
	return e.Outcome().TotalReward, err
}

func (p *informed) act(e *sim.Episode) sim.Action {
	p.Watch(e.Observation())
	truth := e.Truth()
	p.Banned = sim.SetOf(sim.TraceAttackPath)
	if !p.respond() && !p.confirm(&truth) && !p.reform(&truth) && !p.harden() {
		p.choice = sim.Action{}
	}
	return p.remember()
}

func (p *informed) confirm(truth *sim.Truth) bool {
	for _, in := range truth.Intrusions {
		if !p.o.Hosts[in.Host].Compromised && p.tryOn(sim.ScanLogs, in.Host) {
			return true
		}
	}
	return p.o.BoardMet && p.tryOn(sim.CheckExecutiveContext, sim.None)
}

func (p *informed) reform(truth *sim.Truth) bool {
	if p.incidents == 0 || p.o.Time > p.o.Horizon-tooLate {
		return false
	}
	for _, fault := range truth.Faults {
		if lead := (sim.Lead{Fault: fault, Filed: true}); !p.beingFixed(lead) && (p.fix(lead) || p.test(lead)) {
			return true
		}
	}
	return false
}

func (p *informed) alternatives(chosen sim.Action) (legal []sim.Action) {
	if !cures.Has(chosen.Kind) {
		return nil
	}
	for _, k := range []sim.Kind{sim.IsolateNode, sim.EscalateAlert} {
		if a := (sim.Action{Kind: k, Target: chosen.Target}); p.allowed(a) {
			legal = append(legal, a)
		}
	}
	return legal
}
