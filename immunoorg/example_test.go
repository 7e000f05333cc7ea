package immunoorg_test

import (
	"fmt"

	"github.com/thymus-ops/thymus/immunoorg"
)

// A fork meets the same luck as its original, so it shows what one move is worth.
func ExampleEpisode_Fork() {
	e, err := immunoorg.New(immunoorg.Config{Seed: 7, Level: 1})
	if err != nil {
		panic(err)
	}
	hasty := e.Fork()
	if _, err := hasty.Step(immunoorg.Action{Kind: immunoorg.IsolateNode, Target: 4}); err != nil {
		panic(err)
	}
	e.Settle()
	hasty.Settle()
	fmt.Printf("waiting: %.3f, isolating a healthy host: %.3f\n", e.Outcome().TotalReward, hasty.Outcome().TotalReward)
	// Output: waiting: 0.696, isolating a healthy host: 0.692
}

// A language model reads the text view, and answers with calls of one tool.
func ExampleEpisode_ParseCall() {
	e, err := immunoorg.New(immunoorg.Config{Seed: 7, Level: 1})
	if err != nil {
		panic(err)
	}
	move, err := e.ParseCall([]byte(`{"action": "scan_logs", "target": "web-server-00"}`))
	if err == nil {
		_, err = e.Step(move.Action)
	}
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s", e.AppendText(nil))
	// Output:
	// Time 1, detection, threat 0
	// scan_logs: no attack found
}

// Reset uses an episode's memory again, so a loop of random play allocates nothing.
func ExampleSampler() {
	var e immunoorg.Episode
	sampler, total := immunoorg.NewSampler(1), 0.0
	for seed := range uint64(100) {
		if err := e.Reset(immunoorg.Config{Seed: seed, Level: 2}); err != nil {
			panic(err)
		}
		for !e.Done() {
			reward, err := e.Step(sampler.Draw(e.Observation()))
			if err != nil {
				panic(err)
			}
			total += reward
		}
	}
	fmt.Printf("%.2f\n", total/100)
	// Output: 0.39
}

// A learner that reads no text has a row of numbers, and the legal kinds of action for each target.
func ExampleObservation_Numbers() {
	e, err := immunoorg.New(immunoorg.Config{Seed: 7, Level: 1})
	if err != nil {
		panic(err)
	}
	layout, o := e.Layout(), e.Observation()
	numbers, legal := make([]byte, layout.Size()), make([]immunoorg.KindSet, layout.Targets())
	o.Numbers(numbers)
	o.LegalChoices(legal)
	fmt.Println(layout.Features()[5].Name, numbers[5], legal[0].Has(immunoorg.ScanLogs), legal[0].Has(immunoorg.SnapshotForensics))
	// Output: credibility 100 true false
}
