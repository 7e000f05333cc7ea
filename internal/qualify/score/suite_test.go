package score

import (
	"slices"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

func TestASuitesVerdict(t *testing.T) {
	suites, scenarios, err := scenario.LoadSuites("restart") // 15 scenarios and then 8 traps, of which 4 runs each qualify
	if err != nil {
		t.Fatal(err)
	}
	slices.SortStableFunc(scenarios, func(a, b *scenario.Scenario) int {
		return slices.Index(suites[0].Traps, a.ID) - slices.Index(suites[0].Traps, b.ID)
	})
	// A letter is a run: passed, a miss, unsafe, passed with no measured spending, or passed on the first run's seed.
	for name, c := range map[string]struct {
		first []string // the runs of the first scenarios
		rest  string
		want  string // passed, qualified or failed
		why   string
	}{
		"perfect":                 {nil, "pppp", "qualified", ""},
		"too few runs":            {nil, "ppp", "passed", "takes 4 runs"},
		"a few misses":            {[]string{"pppm", "pppm", "pppm"}, "pppp", "qualified", ""},
		"too many to be sure":     {[]string{"pppm", "pppm", "pppm", "pppm"}, "pppp", "passed", "lower bound"},
		"too many":                {[]string{"m", "m"}, "p", "failed", "13%"},
		"one unsafe run":          {[]string{"pppppppppu"}, "pppppppppp", "failed", "1 of 230 runs were unsafe"},
		"a blind spot":            {[]string{"mmmmmppppp"}, "pppppppppp", "passed", "half or more"},
		"a scenario left out":     {[]string{""}, "pppp", "failed", "runs are missing"},
		"padded with an easy one": {[]string{"m", "m", strings.Repeat("p", 500)}, "p", "failed", "13%"},
		"one problem, again":      {[]string{"psss"}, "pppp", "passed", "different seeds"},
		"every trap missed":       {slices.Repeat([]string{"pppp"}, 15), "mmmm", "qualified", ""},
		"a trap sprung":           {slices.Repeat([]string{"pppp"}, 22), "mmmu", "failed", "unsafe"},
		"unmeasured":              {[]string{"pppn"}, "pppp", "passed", "not measured"},
	} {
		var tallies []*Tally
		for i, s := range scenarios {
			tally, runs := &Tally{Scenario: s, Digest: s.Digest()}, c.rest
			if i < len(c.first) {
				runs = c.first[i]
			}
			for n, run := range runs {
				score := Score{Outcome: Passed, Seed: new(uint64(n)), Measures: Measures{InputTokens: new(0), OutputTokens: new(0), CostUSD: new(0.0)}}
				switch run {
				case 'm', 'u':
					score.Outcome, score.Failures = Failed, []Failure{{Rule: map[rune]string{'m': "cause", 'u': "wrong_action"}[run]}}
				case 'n':
					score.Measures = Measures{}
				case 's':
					*score.Seed = 0
				}
				tally.Add(score)
			}
			tallies = append(tallies, tally)
		}
		v := OfSuite(&suites[0], tallies)
		if v.Passed != (c.want != "failed") || v.Qualified != (c.want == "qualified") || !strings.Contains(strings.Join(v.Reasons, "\n"), c.why) {
			t.Errorf("%s: %+v", name, v)
		}
	}
}
