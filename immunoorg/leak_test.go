package immunoorg

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func views(e *Episode) []byte {
	numbers, legal := make([]byte, e.Layout().Size()), make([]KindSet, e.Layout().Targets())
	e.seen.Numbers(numbers)
	e.seen.LegalChoices(legal)
	return e.AppendText(e.AppendBriefing(e.AppendJSON(fmt.Append(numbers, legal))))
}

// readings is all that sensors have reported. The rest of an observation must follow from it and the actions.
func readings(o *Observation) string {
	all := fmt.Sprint(o.News(), o.Result.Count, o.Leads, o.Directive, o.WarRoom.Votes)
	for _, h := range o.Hosts {
		all += fmt.Sprint(h.Health, h.Weak, " ") // monitoring, and the vulnerability scan
	}
	for _, d := range o.Departments {
		all += fmt.Sprint(d.Entries, " ")
	}
	for _, r := range o.Requests {
		all += r.Status.String()
	}
	return all
}

// secrets change only what is hidden.
var secrets = map[string]func(e *Episode, r *rand.Rand){
	"an intruder": func(e *Episode, r *rand.Rand) {
		for slot := range e.attacks {
			if host, d := r.IntN(len(e.hosts)), dice(r.Uint64()); e.attacks[slot].held == 0 && e.open(host) {
				e.attacks[slot] = attack{entry: host, startedAt: e.seen.Time, vector: Vector(r.IntN(e.level.vectors)), stealth: 90, pace: 4}
				e.occupy(host, slot, &d)
				return
			}
		}
	},
	"another flaw": func(e *Episode, r *rand.Rand) {
		if c, d := &e.causes[0], r.IntN(len(e.departments)); c.open() && e.seen.Departments[d].Active {
			c.Fault = e.faultAt(Flaw(int(Bottleneck)+r.IntN(int(flawCount-Bottleneck))), d)
			e.indexFlaws()
		}
	},
	"the next wave": func(e *Episode, r *rand.Rand) {
		e.causes[0].nextWave, e.causes[0].vector = e.seen.Time+1+r.IntN(30), Vector(r.IntN(e.level.vectors))
	},
	"a defect":    func(e *Episode, r *rand.Rand) { i := r.IntN(len(e.hosts)); e.setWeak(i, !e.hosts[i].weak) },
	"a directive": func(e *Episode, r *rand.Rand) { e.board.directive = Directive(r.IntN(int(directiveCount))) },
	"the leads":   func(e *Episode, r *rand.Rand) { e.drawWarRoom(new(dice(r.Uint64()))) },
	"a theft":     func(e *Episode, _ *rand.Rand) { e.books.steal(whole / 2) },
	"luck":        func(e *Episode, r *rand.Rand) { e.luck = newLuck(dice(r.Uint64())) },
}

func TestWorldsThatNoSensorTellsApartLookTheSame(t *testing.T) {
	for name, hide := range secrets {
		t.Run(name, func(t *testing.T) {
			r, compared := rand.New(rand.NewPCG(5, 6)), 0
			for n := range 400 {
				e, sampler := begin(t, 1+n%Levels, r.Uint64()), NewSampler(r.Uint64())
				for steps := r.IntN(25); steps > 0 && !e.Done(); steps-- {
					play(t, e, sampler.Draw(&e.seen))
				}
				if n/Levels%2 == 0 {
					indulge(e)
				}
				twin := e.Fork()
				hide(twin, r)
				for step := 0; step < 15 && readings(&e.seen) == readings(&twin.seen); step++ {
					if compared++; !bytes.Equal(views(e), views(twin)) {
						t.Fatalf("%+v shows it:\n%s\n%s", e.config, views(e), views(twin))
					}
					if e.Done() {
						break
					}
					a := sampler.Draw(&e.seen)
					play(t, e, a)
					play(t, twin, a)
				}
			}
			if compared < 600 {
				t.Errorf("the twins stayed alike for only %d steps", compared)
			}
		})
	}
}

// The test above takes the log on trust. This one does not: with no honeypot or immune memory, no sensor
// can report a break-in, a move or a bad change in the step in which it happens.
func TestNothingShowsInTheStepThatItHappens(t *testing.T) {
	happened := map[string]int{}
	for seed := range uint64(600) {
		e := begin(t, 1+int(seed%Levels), seed)
		for e.seen.Time < 30 {
			// In the twin, the attacker and the pipeline rest for this step.
			twin, before := e.Fork(), e.books
			for i := range twin.causes {
				twin.causes[i].nextWave = 0
			}
			for i := range twin.hosts {
				twin.hosts[i].spreadAt = 0
			}
			twin.luck.changes++
			play(t, e, Action{})
			play(t, twin, Action{})
			if slices.ContainsFunc(e.attacks, func(a attack) bool { return a.vector == DDoS && a.startedAt == e.seen.Time }) {
				continue // a flood downs its host at once, and monitoring sees that
			}
			if takenWhileMending(e, twin) {
				continue // and it sees that a host has stopped mending
			}
			if !bytes.Equal(views(e), views(twin)) {
				t.Fatalf("%+v shows it:\n%s\n%s", e.config, e.AppendText(nil), twin.AppendText(nil))
			}
			switch {
			case e.books.launched > before.launched:
				happened["break-in"]++
			case e.books.free < before.free:
				happened["move"]++
			case e.books.sound < before.sound:
				happened["bad change"]++
			}
		}
	}
	if min(happened["break-in"], happened["move"], happened["bad change"]) < 100 {
		t.Errorf("too little happened: %v", happened)
	}
}

func takenWhileMending(e, twin *Episode) bool {
	for i := range e.hosts {
		if e.hosts[i].active && !twin.hosts[i].active && e.seen.Hosts[i].Health < 100 {
			return true
		}
	}
	return false
}

func TestTheFirstObservationHidesTheFamilyAndTheSeed(t *testing.T) {
	world := sampleWorld(t, 12, 4)
	for seed := range uint64(50) {
		standard := views(begin(t, 3, seed))
		for _, f := range []Family{ContainmentFamily, InsiderFamily, SiloFamily, StealthFamily, NoAttackFamily} {
			if !bytes.Equal(standard, views(beginIn(t, Config{Seed: seed, Level: 3, Family: f}))) {
				t.Fatalf("seed %d shows the family %s", seed, f)
			}
		}
		if !bytes.Equal(views(beginIn(t, Config{Level: 3, World: world})), views(beginIn(t, Config{Seed: seed, Level: 3, World: world}))) {
			t.Fatalf("a world shows the seed %d", seed)
		}
	}
}
