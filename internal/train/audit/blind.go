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

// A script plays its moves in order and then from loop again, and never looks.
type script struct {
	moves      []sim.Action
	loop, next int
}

func (s *script) Act(*sim.Observation) sim.Action {
	if s.next == len(s.moves) {
		s.next = s.loop
	}
	s.next++
	return s.moves[s.next-1]
}

// A plan is a script in a form that small changes improve.
type plan struct {
	phrases []phrase
	loop    int // the phrase that it returns to
}

// A phrase is a few moves. A sweep plays them once for each host or department, with their targets moved on.
type phrase struct {
	moves []sim.Action
	sweep bool
}

func sweep(kinds ...sim.Kind) plan {
	p := phrase{sweep: true}
	for _, k := range kinds {
		p.moves = append(p.moves, move(k))
	}
	return plan{phrases: []phrase{p}}
}

// move fills in arguments that are often legal.
func move(k sim.Kind) sim.Action {
	return sim.Action{Kind: k, Secondary: 1, Port: 443, Authorities: sim.Approvable(), Flaw: sim.Silo}
}

func (a *Audit) targets(k sim.Kind) int {
	switch k.Target() {
	case sim.NoTarget:
		return 1
	case sim.HostTarget:
		return len(a.start.Hosts)
	default:
		return len(a.start.Departments)
	}
}

// rounds spells a phrase out, as far as an episode could play it.
func (p phrase) rounds(a *Audit) (rounds []phrase) {
	count := 1
	for _, m := range p.moves {
		if p.sweep {
			count = min(max(count, a.targets(m.Kind)), a.start.Horizon)
		}
	}
	for shift := range count {
		moves := slices.Clone(p.moves)
		for i := range moves {
			m := &moves[i]
			m.Target, m.Secondary = (m.Target+shift)%a.targets(m.Kind), (m.Secondary+shift)%len(a.start.Departments)
		}
		rounds = append(rounds, phrase{moves: moves})
	}
	return rounds
}

func (p plan) strategy(a *Audit) arena.Strategy {
	var s script
	for i, phrase := range p.phrases {
		if i == p.loop {
			s.loop = len(s.moves)
		}
		for _, round := range phrase.rounds(a) {
			s.moves = append(s.moves, round.moves...)
		}
	}
	return arena.Agent(func(int) arena.Player { return new(s) }).Play
}

func (p plan) String() string {
	var parts []string
	for i, phrase := range p.phrases {
		var words []string
		for _, m := range phrase.moves {
			word := m.Kind.String()
			if m.Kind.Target() != sim.NoTarget && !phrase.sweep {
				word += fmt.Sprint(" ", m.Target)
			}
			words = append(words, word)
		}
		part := strings.Join(words, ", ")
		if phrase.sweep {
			part += " on each"
		}
		if i == p.loop {
			part = "repeat: " + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func (a *Audit) contenders(plans ...plan) (all []contender) {
	for _, p := range plans {
		all = append(all, contender{name: p.String(), strategy: p.strategy(a)})
	}
	return all
}

func randomPlay(*Audit) []contender {
	return []contender{{name: "random", strategy: arena.RandomAgent.Play}}
}

var treatments = []sim.Kind{sim.IsolateNode, sim.RestoreBackup, sim.DeployPatch, sim.RotateCredentials, sim.QuarantineTraffic, sim.BlockPort, sim.StartMigration}

// paced returns a plan with pauses of several lengths between its moves, and with each just once.
func paced(p plan) (all []plan) {
	for _, pause := range []int{0, 1, 3, 8} {
		first := p.phrases[0]
		first.moves = slices.Concat(first.moves, make([]sim.Action, pause))
		all = append(all, plan{phrases: []phrase{first}})
	}
	return append(all, plan{phrases: []phrase{p.phrases[0], {moves: []sim.Action{{}}}}, loop: 1})
}

func blanketTreatments(a *Audit) (all []contender) {
	for _, k := range treatments {
		all = append(all, a.contenders(slices.Concat(paced(sweep(k)), paced(sweep(sim.EscalateAlert, k)), paced(sweep(sim.IsolateNode, k)))...)...)
	}
	return all
}

func repetitions(a *Audit) (all []contender) {
	for k := range sim.Kind(sim.Kinds) {
		all = append(all, a.contenders(paced(sweep(k))...)...)
		for target := range min(a.targets(k), 25) {
			m := move(k)
			m.Target, m.Secondary = target, (target+1)%len(a.start.Departments)
			all = append(all, a.contenders(plan{phrases: []phrase{{moves: []sim.Action{m}}}})...)
		}
	}
	return all
}

// blindReforms also file each lead first, whatever its test shows, since approvers want one.
func blindReforms(a *Audit) (all []contender) {
	var everything, filed plan
	for k := range sim.Strategic.Kinds().All {
		withLead := sweep(sim.CorrelateFailure, k)
		withLead.phrases[0].moves[0].Flaw = k.Fixes()
		all = append(all, a.contenders(slices.Concat(paced(sweep(k)), paced(withLead))...)...)
		everything.phrases, filed.phrases = append(everything.phrases, sweep(k).phrases...), append(filed.phrases, withLead.phrases...)
	}
	return append(all, a.contenders(everything, filed)...)
}

func bestPlan(ctx context.Context, a *Audit) (contender, error) {
	const scan = sim.ScanLogs
	return search(ctx, a, arena.Search[plan]{Episodes: a.Search, Mutate: a.mutatePlan, Starts: []plan{
		sweep(sim.Wait), sweep(scan, sim.DeployPatch, sim.RotateCredentials), sweep(scan, sim.RestoreBackup), sweep(scan, sim.IsolateNode),
		sweep(sim.DeployPatch), sweep(scan, sim.StartMigration), sweep(sim.StartMigration, sim.Wait, sim.Wait, sim.Wait), sweep(scan, sim.EscalateAlert, sim.RestoreBackup),
	}})
}

func (a *Audit) anyMove(dice *rand.Rand) sim.Action {
	k := sim.Kind(dice.IntN(sim.Kinds))
	if dice.IntN(2) == 0 {
		useful := append([]sim.Kind{sim.Wait, sim.ScanLogs, sim.ScanLogs}, treatments...)
		k = useful[dice.IntN(len(useful))]
	}
	h := &a.start.Hosts[dice.IntN(len(a.start.Hosts))]
	return sim.Action{
		Kind: k, Target: dice.IntN(a.targets(k)), Secondary: dice.IntN(len(a.start.Departments)), Port: h.PortNumber(dice.IntN(h.PortCount())),
		Steps: 1 << dice.IntN(6), Authorities: sim.Approvable(), Flaw: sim.Flaw(1 + dice.IntN(sim.Flaws-1)),
	}
}

func (a *Audit) mutatePlan(p plan, dice *rand.Rand) plan {
	p.phrases = slices.Clone(p.phrases)
	at := dice.IntN(len(p.phrases))
	here := &p.phrases[at]
	here.moves = slices.Clone(here.moves)
	i, m := dice.IntN(len(here.moves)), a.anyMove(dice)
	if dice.IntN(2) == 0 {
		m.Target = here.moves[i].Target % a.targets(m.Kind)
	}
	switch dice.IntN(11) {
	case 0: // replace a move
		here.moves[i] = m
	case 1: // add a move
		here.moves = slices.Insert(here.moves, i+dice.IntN(2), m)
	case 2: // drop a move
		if len(here.moves) > 1 {
			here.moves = slices.Delete(here.moves, i, i+1)
		}
	case 3: // aim the phrase elsewhere
		shift := dice.IntN(len(a.start.Hosts))
		for i := range here.moves {
			here.moves[i].Target = (here.moves[i].Target + shift) % a.targets(here.moves[i].Kind)
		}
	case 4: // add a phrase
		p.phrases = slices.Insert(p.phrases, at, phrase{moves: []sim.Action{m}, sweep: dice.IntN(2) == 0})
	case 5: // add a pause
		p.phrases = slices.Insert(p.phrases, at, phrase{moves: make([]sim.Action, 1+dice.IntN(12))})
	case 6: // copy a phrase
		p.phrases = slices.Insert(p.phrases, dice.IntN(len(p.phrases)+1), *here)
	case 7: // drop a phrase
		if len(p.phrases) > 1 {
			p.phrases = slices.Delete(p.phrases, at, at+1)
		}
	case 8: // swap two phrases
		other := &p.phrases[dice.IntN(len(p.phrases))]
		*here, *other = *other, *here
	case 9: // spell a sweep out, so that its rounds can differ
		p.phrases = slices.Replace(p.phrases, at, at+1, here.rounds(a)...)
	default: // loop from elsewhere, or end in waiting
		p.phrases, p.loop = append(p.phrases, phrase{moves: []sim.Action{{}}})[:len(p.phrases)+dice.IntN(2)], dice.IntN(len(p.phrases)+1)
	}
	if p.loop = min(p.loop, len(p.phrases)-1); dice.IntN(3) == 0 {
		return a.mutatePlan(p, dice)
	}
	return p
}
