package dataset

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"testing"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

func rows(t *testing.T, kind string) (all []*Row) {
	t.Helper()
	makeRow, err := FindMaker(kind)
	if err != nil {
		t.Fatal(err)
	}
	for n := range 80 {
		row, err := makeRow(sim.Config{Seed: uint64(n), Level: 1 + n%sim.Levels}, false)
		if err != nil {
			t.Fatal(err)
		}
		if row != nil {
			all = append(all, row)
		}
	}
	return all
}

// replay sends the calls to a fresh episode, which must give the replies. The expert watches, and finishes it.
func replay(t *testing.T, row *Row, messages []Message) (reward float64) {
	t.Helper()
	e, err := sim.New(sim.Config{Seed: row.Seed, Level: row.Difficulty})
	if err != nil {
		t.Fatal(err)
	}
	var expert arena.Expert
	for _, m := range messages {
		if want, read := map[string][]byte{"user": e.AppendBriefing(nil), "tool": e.AppendText(nil)}[m.Role]; read && m.Content != string(want) {
			t.Fatalf("seed %d: the row has %q, and the game %q", row.Seed, m.Content, want)
		}
		for _, c := range m.Calls {
			o, before := e.Observation(), expert
			if own := o.AppendCall(nil, expert.Act(o)); !bytes.Equal(own, c.Function.Arguments) {
				expert = before
				expert.Watch(o)
			}
			move, err := e.ParseCall(c.Function.Arguments)
			if err == nil {
				_, err = e.Step(move.Action)
			}
			if err != nil || e.Observation().Result.Refusal != sim.Legal {
				t.Fatalf("seed %d: %s: %v, %s", row.Seed, c.Function.Arguments, err, e.Observation().Result.Refusal)
			}
		}
	}
	if _, err := arena.Play(e, &expert); err != nil {
		t.Fatal(err)
	}
	return e.Outcome().TotalReward
}

func TestTrajectoriesReplayToTheirRewards(t *testing.T) {
	spread := map[string]float64{}
	for _, kind := range []string{"expert", "mixed"} {
		low, high := 1.0, 0.0
		for _, row := range rows(t, kind) {
			if got := replay(t, row, row.Messages); got != row.Reward {
				t.Errorf("%s seed %d earns %f, and says %f", kind, row.Seed, got, row.Reward)
			}
			if row.Difficulty == 2 {
				low, high = math.Min(low, row.Reward), math.Max(high, row.Reward)
			}
		}
		spread[kind] = high - low
	}
	if spread["mixed"] < 0.4 || spread["mixed"] <= spread["expert"] {
		t.Errorf("mixed episodes are not mixed in quality: %v", spread)
	}
}

func TestAPairForksOneStateAndPrefersTheBetterEnd(t *testing.T) {
	pairs := rows(t, "preferences")
	if len(pairs) < 70 {
		t.Errorf("80 episodes gave %d pairs", len(pairs))
	}
	for _, row := range pairs {
		chosen, rejected := replay(t, row, slices.Concat(row.Prompt, row.Chosen)), replay(t, row, slices.Concat(row.Prompt, row.Rejected))
		if chosen != row.Reward || rejected != *row.RejectedReward || chosen <= rejected {
			t.Errorf("seed %d ends at %f and %f, and says %f and %f", row.Seed, chosen, rejected, row.Reward, *row.RejectedReward)
		}
	}
}

func TestASeedAlwaysGivesTheSameRow(t *testing.T) {
	for _, kind := range []string{"mixed", "preferences"} {
		first, _ := json.Marshal(rows(t, kind))
		second, err := json.Marshal(rows(t, kind))
		if err != nil || !bytes.Equal(first, second) {
			t.Errorf("%s rows differ; %v", kind, err)
		}
	}
}
