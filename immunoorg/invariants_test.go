package immunoorg

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func begin(tb testing.TB, level int, seed uint64) *Episode {
	tb.Helper()
	return beginIn(tb, Config{Seed: seed, Level: level})
}

func beginIn(tb testing.TB, c Config) *Episode {
	tb.Helper()
	e, err := New(c)
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

func play(tb testing.TB, e *Episode, a Action) float64 {
	tb.Helper()
	reward, err := e.Step(a)
	if err != nil {
		tb.Fatal(err)
	}
	return reward
}

// wildAction is often illegal, and has noise in every field.
func wildAction(r *rand.Rand) Action {
	return Action{
		Kind: Kind(r.IntN(Kinds)), Target: r.IntN(14) - 1, Secondary: r.IntN(12) - 1, Port: []int{0, 22, 80, 443, 8080}[r.IntN(5)],
		Steps: r.IntN(5) - 1, Authorities: KindSet(r.Uint32() & r.Uint32()), Flaw: Flaw(r.IntN(10)),
	}
}

// indulge makes approvers agree to anything, so that random play reaches the rules behind them.
func indulge(e *Episode) {
	for i := range e.seen.Departments {
		if d := &e.seen.Departments[i]; d.Active {
			d.Trust, d.Threshold, d.KPI, d.Budget = 100, 50, 100, 200
		}
	}
}

// explore calls check after each of some steps. The episodes are of every family, some are in worlds of odd
// shapes, and half have indulgent approvers.
func explore(t *testing.T, steps int, check func(e *Episode, reward float64)) {
	t.Helper()
	r, e := rand.New(rand.NewPCG(1, 2)), new(Episode)
	worlds := []*World{nil, nil, nil, sampleWorld(t, 1, 2), sampleWorld(t, 9, 3), sampleWorld(t, 70, 12)}
	for n := 0; steps > 0 && !t.Failed(); n++ {
		c := Config{Seed: r.Uint64(), Level: 1 + n%Levels, Family: Family(r.IntN(Families)), World: worlds[r.IntN(len(worlds))]}
		if c.Check() != nil {
			c.Family = Standard
		}
		if err := e.Reset(c); err != nil {
			t.Fatal(err)
		}
		for sampler := NewSampler(r.Uint64()); !e.Done() && !t.Failed(); steps-- {
			if n/Levels%2 == 0 {
				indulge(e)
			}
			a := sampler.Draw(&e.seen)
			if r.IntN(4) == 0 {
				a = wildAction(r)
			}
			check(e, play(t, e, a))
		}
	}
}

var randomActions = flag.Int("actions", 200_000, "that TestRandomPlayBreaksNoInvariant plays")

func TestRandomPlayBreaksNoInvariant(t *testing.T) {
	earned := 0.0
	explore(t, *randomActions, func(e *Episode, reward float64) {
		if e.seen.Steps == 1 {
			earned = 0
		}
		earned += reward
		out := e.Outcome()
		tracks := out.Tracks.Uptime + out.Tracks.ThreatNeutralization + out.Tracks.BureaucracyEfficiency + out.Tracks.CodeQuality + out.Tracks.PipelineIntegrity
		for name, holds := range map[string]bool{
			"the reward is in range":       reward >= 0 && out.TotalReward <= 1,
			"steps add up to the total":    math.Abs(earned-out.TotalReward) < 1e-12,
			"tracks add up to the total":   math.Abs(tracks-out.TotalReward) < 1e-12,
			"time stays within horizon":    e.seen.Time <= e.seen.Horizon && e.seen.Steps <= e.seen.Time,
			"efficiency is a share":        out.OrgEfficiency > 0 && out.OrgEfficiency <= 1,
			"each request has its time":    len(e.due) == len(e.seen.Requests),
			"friction is bounded":          e.books.friction >= 0 && e.books.friction <= maxFriction,
			"the sums match the hosts":     sumsMatch(e),
			"the organisation is coherent": coherent(e),
		} {
			if !holds {
				t.Errorf("%+v, step %d: not true that %s", e.config, e.seen.Steps, name)
			}
		}
	})
}

// sumsMatch is the naive twin of the running sums and of the agenda.
func sumsMatch(e *Episode) bool {
	o, want := &e.seen, e.books
	want.up, want.free, want.theft, want.sound, want.delivered, want.down = 0, 0, 0, 0, 0, 0
	var loose [vectorCount]int
	alerts, held, active := 0, make([]int, len(e.attacks)), make([]int, len(e.attacks))
	for i, h := range o.Hosts {
		t := e.hosts[i]
		want.up, want.down, alerts = want.up+t.worth*int64(h.Availability), want.down+100-h.Availability, alerts+h.Alerts
		if !t.weak {
			want.sound += t.worth
		}
		if t.held {
			held[t.attack]++
		}
		if t.active {
			active[t.attack]++
			want.theft += t.worth * int64(vectors[e.attacks[t.attack].vector].theft)
		} else {
			want.free, want.delivered = want.free+t.worth, want.delivered+t.worth*o.delivery(i)
		}
		if h.Compromised && !h.Isolated {
			loose[h.Vector]++
		}
		lapsed := func(until int) bool { return until != 0 && until <= o.Time }
		restricted := h.Isolated || h.OfflineUntil+h.QuarantinedUntil+h.BlockedUntil > 0 || o.Migration.Stage != NotMigrating
		missedTurn := t.active && (lapsed(t.spreadAt) || h.Health > 0 && t.harmsAt < o.Time || h.listening() && t.alertAt < o.Time)
		if lapsed(h.OfflineUntil) || lapsed(h.QuarantinedUntil) || lapsed(h.BlockedUntil) || missedTurn ||
			!restricted && h.Availability != h.Health || h.Isolated && (h.Availability != 0 || t.active) {
			return false
		}
	}
	open := 0
	for i, a := range e.attacks {
		if a.held != held[i] || a.active != active[i] {
			return false
		}
		open += min(1, a.active)
	}
	return want == e.books && loose == o.loose && alerts == o.alerts && open == e.books.launched-e.books.contained &&
		e.books.work == e.efficiency(disorderDrag)
}

func coherent(e *Episode) bool {
	o := &e.seen
	ids := map[string]bool{}
	for i, d := range o.Departments {
		if ids[o.DepartmentID(i)] || d.Budget < 0 || d.Active && i != Security && !o.activeDepartment(d.Via) {
			return false
		}
		ids[o.DepartmentID(i)] = true
	}
	return !slices.ContainsFunc(o.Hosts, func(h Host) bool { return !o.activeDepartment(h.Owner) }) &&
		!slices.ContainsFunc(o.Channels, func(c Channel) bool { return c.A == c.B || !o.activeDepartment(c.A) || !o.activeDepartment(c.B) }) &&
		!slices.ContainsFunc(o.Leads, func(l Lead) bool { return !o.activeDepartment(l.Department) || l.Partner == l.Department }) &&
		!slices.ContainsFunc(e.causes, func(c cause) bool {
			return c.open() && (!o.activeDepartment(c.Department) || c.Partner == c.Department)
		})
}

func TestCachedRowsMatchFreshOnes(t *testing.T) {
	explore(t, 12_000, func(e *Episode, _ float64) {
		cached, fresh := e.AppendJSON(nil), text(nil).observation(&e.seen, new(rowCache))
		if !bytes.Equal(cached, fresh) || !json.Valid(cached) {
			t.Errorf("%+v, step %d:\ncached %s\nfresh  %s", e.config, e.seen.Steps, cached, fresh)
		}
	})
}

func TestAStepNeverAllocates(t *testing.T) {
	for level := 1; level <= Levels; level++ {
		episodes := make([]*Episode, 400)
		for i := range episodes {
			if episodes[i] = begin(t, level, uint64(i)); i%2 == 0 {
				episodes[i] = episodes[i].Fork()
			}
		}
		sampler, half := NewSampler(1), 0
		// AllocsPerRun warms up with the first half, and counts every allocation in the second.
		allocations := testing.AllocsPerRun(1, func() {
			for i, e := range episodes[half*200:][:200] {
				for !e.Done() {
					if i%4 < 2 {
						indulge(e)
					}
					play(t, e, sampler.Draw(e.Observation()))
				}
			}
			half++
		})
		if allocations != 0 {
			t.Errorf("level %d: %v allocations in 200 episodes", level, allocations)
		}
	}
}

func TestUnusedFieldsChangeNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for seed := range uint64(40) {
		noisy, plain := begin(t, 3, seed), begin(t, 3, seed)
		for !noisy.Done() {
			a := wildAction(r)
			move, err := plain.ParseAction(plain.seen.AppendAction(nil, a))
			if err != nil {
				t.Fatal(err)
			}
			if a.Flaw >= flawCount {
				a.Flaw = move.Action.Flaw
			}
			if play(t, noisy, a) != play(t, plain, move.Action) || !bytes.Equal(noisy.AppendJSON(nil), plain.AppendJSON(nil)) {
				t.Fatalf("seed %d: %+v and %+v differ", seed, a, move.Action)
			}
		}
	}
}

func TestEveryWorldCanBeSolved(t *testing.T) {
	shapes := map[string]bool{}
	for seed := range uint64(2000) {
		e := begin(t, 2+int(seed%3), seed)
		shapes[fmt.Sprint(e.seen.Hosts, e.seen.Channels)] = true
		for v := range vectorCount {
			if e.seen.Approver(v.Cure()) == None {
				t.Fatalf("seed %d: nobody may approve %s", seed, v.Cure())
			}
		}
		for _, c := range e.causes {
			fix := Action{Kind: c.Flaw.Fix(), Target: c.Department, Secondary: c.Partner}
			if c.Flaw == Insider {
				fix.Secondary = (c.Department + 1) % len(e.seen.Departments)
			}
			if r := e.seen.Check(fix); r != Legal || !c.FixedBy(&fix) {
				t.Fatalf("seed %d: %s does not fix %s: %s", seed, fix.Kind, c.Flaw, r)
			}
		}
	}
	if len(shapes) != 2000 {
		t.Errorf("2000 seeds gave %d worlds", len(shapes))
	}
}

func TestTheVectorDoesNotGiveTheFlawAway(t *testing.T) {
	var seen [vectorCount][flawCount]int
	for seed := range uint64(20_000) {
		c := begin(t, 4, seed).causes[0]
		seen[c.vector][c.Flaw]++
	}
	for v, counts := range seen {
		if least, most := slices.Min(counts[1:]), slices.Max(counts[1:]); most > 3*least/2 {
			t.Errorf("%s comes with flaws unevenly: %v", Vector(v), counts[1:])
		}
	}
}
