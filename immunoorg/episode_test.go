package immunoorg_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"testing"

	. "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

func step(tb testing.TB, e *Episode, a Action) float64 {
	tb.Helper()
	reward, err := e.Step(a)
	if err != nil {
		tb.Fatal(err)
	}
	return reward
}

// mixedPlay finishes an episode with expert and random moves, so that it meets every rule.
func mixedPlay(tb testing.TB, e *Episode, each func(reward float64)) {
	tb.Helper()
	expert, sampler := new(arena.Expert), NewSampler(e.Config().Seed)
	for o := e.Observation(); !o.Done; {
		a := expert.Act(o)
		if o.Steps%4 == 3 {
			a = sampler.Draw(o)
		}
		each(step(tb, e, a))
	}
}

// The digest holds in every process and on every platform. If a change to the rules moves it, raise
// RulesVersion and measure the baselines in docs/training.md again.
func TestSeedsAndActionsGiveTheRecordedBytes(t *testing.T) {
	const want = "2:55e93d513643f64b9d080ed1"
	digest, e := sha256.New(), new(Episode)
	for seed := range uint64(40) {
		if err := e.Reset(Config{Seed: seed << 30, Level: 1 + int(seed%Levels)}); err != nil {
			t.Fatal(err)
		}
		digest.Write(e.AppendBriefing(nil))
		for o, sampler := e.Observation(), NewSampler(seed); !o.Done; {
			a := sampler.Draw(o)
			for i, h := range o.Hosts {
				if cure := (Action{Kind: h.Vector.Cure(), Target: i, Port: h.Port}); h.Compromised && o.Check(cure) == Legal {
					a = cure
				}
			}
			digest.Write(e.AppendText(e.AppendJSON(fmt.Append(nil, step(t, e, a)))))
		}
		digest.Write(fmt.Append(nil, e.Outcome()))
	}
	if got := fmt.Sprintf("%d:%x", RulesVersion, digest.Sum(nil)[:12]); got != want {
		t.Errorf("digest %s, want %s", got, want)
	}
}

func TestAForkIsIndependentAndMeetsTheSameLuck(t *testing.T) {
	for seed := range uint64(40) {
		e, sampler := start(t, Config{Seed: seed, Level: 4}), NewSampler(seed)
		for range 30 {
			step(t, e, sampler.Draw(e.Observation()))
		}
		before, fork := e.AppendJSON(nil), e.Fork()
		var first, second []byte
		mixedPlay(t, fork, func(r float64) { first = fork.AppendJSON(fmt.Append(first, r)) })
		if !bytes.Equal(before, e.AppendJSON(nil)) {
			t.Fatalf("seed %d: playing the fork changed the original", seed)
		}
		mixedPlay(t, e, func(r float64) { second = e.AppendJSON(fmt.Append(second, r)) })
		if !bytes.Equal(first, second) {
			t.Fatalf("seed %d: the fork and the original diverged", seed)
		}
	}
}

func TestQuittingEarnsWhatIdlingDoes(t *testing.T) {
	for seed := range uint64(100) {
		c := Config{Seed: seed, Level: 1 + int(seed%Levels)}
		idle, settled, waited := start(t, c), start(t, c), start(t, c)
		c.MaxSteps = 1
		limited, sum := start(t, c), 0.0
		for !idle.Done() {
			sum += step(t, idle, Action{})
		}
		for !waited.Done() {
			step(t, waited, Action{Steps: 1000})
		}
		for name, got := range map[string]float64{"Settle": settled.Settle(), "MaxSteps": step(t, limited, Action{}), "long waits": waited.Outcome().TotalReward} {
			if math.Abs(got-sum) > 1e-12 {
				t.Fatalf("seed %d: %s earned %v, and idling %v", seed, name, got, sum)
			}
		}
		if !limited.Done() || limited.Outcome().Ending != Abandoned || limited.Outcome().Metrics != idle.Outcome().Metrics {
			t.Fatalf("seed %d: %+v, against idle's %+v", seed, limited.Outcome(), idle.Outcome())
		}
	}
}

func TestQuittingAtAnyPointScoresNoMoreThanSolving(t *testing.T) {
	for level := 1; level <= Levels; level++ {
		mean := func(maxSteps int) (sum float64) {
			for seed := range uint64(200) {
				e := start(t, Config{Seed: seed, Level: level, MaxSteps: maxSteps})
				if _, err := arena.Play(e, new(arena.Expert)); err != nil {
					t.Fatal(err)
				}
				sum += e.Outcome().TotalReward / 200
			}
			return sum
		}
		solving := mean(0)
		for _, steps := range []int{1, 3, 8, 12 * level} {
			if quitting := mean(steps); quitting >= solving {
				t.Errorf("level %d: quitting after %d steps earns %.4f, and solving %.4f", level, steps, quitting, solving)
			}
		}
	}
}

func TestErrorsChangeNothing(t *testing.T) {
	e := start(t, Config{Seed: 1, Level: 2})
	before := e.AppendJSON(nil)
	if _, err := e.Step(Action{Kind: Kind(Kinds)}); err == nil {
		t.Error("an unknown kind was played")
	}
	if e.Reset(Config{Level: 5}) == nil || e.Direct(99) == nil || !bytes.Equal(before, e.AppendJSON(nil)) {
		t.Error("a bad reset or directive was accepted, or changed the episode")
	}
	e.Settle()
	if reward, err := e.Step(Action{}); !errors.Is(err, ErrDone) || reward != 0 || e.Settle() != 0 {
		t.Errorf("a step after the end gave %v, %v", reward, err)
	}
}

func TestAnIllegalMoveCostsItsStepAndSaysWhy(t *testing.T) {
	illegal, waited := start(t, Config{Seed: 1, Level: 2}), start(t, Config{Seed: 1, Level: 2})
	if step(t, illegal, Action{Kind: IsolateNode, Target: 99}) != step(t, waited, Action{}) {
		t.Error("it earned other than a wait")
	}
	if view := illegal.AppendText(nil); illegal.Observation().Time != 1 || !bytes.Contains(view, []byte("illegal: no such host")) {
		t.Errorf("view: %s", view)
	}
}

func TestCurriculum(t *testing.T) {
	var c Curriculum
	pass, fail := Metrics{TotalReward: 0.95, ThreatsContainedRatio: 1}, Metrics{TotalReward: 0.95}
	for _, round := range []struct {
		m           Metrics
		times, want int
	}{{pass, 2, 1}, {fail, 1, 1}, {pass, 2, 1}, {pass, 1, 2}, {pass, 30, 4}, {fail, 4, 4}, {fail, 1, 3}, {fail, 50, 1}} {
		for range round.times {
			c.Record(round.m)
		}
		if c.Level() != round.want {
			t.Fatalf("after %+v the level is %d", round, c.Level())
		}
	}
}

func Example() {
	e, err := New(Config{Seed: 7, Level: 1})
	if err != nil {
		panic(err)
	}
	for o := e.Observation(); !o.Done; {
		move := Action{Kind: Wait, Steps: o.Horizon}
		for i, h := range o.Hosts {
			if cure := (Action{Kind: h.Vector.Cure(), Target: i}); h.Compromised && o.Check(cure) == Legal {
				move = cure
				break
			}
			if h.Alerts > 0 {
				move = Action{Kind: ScanLogs, Target: i}
			}
		}
		if _, err := e.Step(move); err != nil {
			panic(err)
		}
	}
	fmt.Println(e.Outcome().Ending, e.Outcome().ThreatsContainedRatio)
	// Output: incident_closed 1
}
