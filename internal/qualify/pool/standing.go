package pool

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
	"github.com/thymus-ops/thymus/internal/stats"
)

// A Standing is what all of one agent's runs show.
type Standing struct {
	agent.Identity
	Label    string          `json:"label"` // its name, kept short, and told apart from any other's
	Runs     int             `json:"runs"`
	Passed   int             `json:"passed"`
	PassRate stats.Interval  `json:"pass_rate"`
	PassK    map[int]float64 `json:"pass_k"`   // the mean over its scenarios
	HeldOut  Count           `json:"held_out"` // of those runs, the ones with a kind of fault that the training split leaves out
	score.Expense
	Qualified bool   `json:"qualified"` // on all of the suites or, with none, on all of its scenarios
	Verdict   string `json:"verdict"`

	Verdicts []score.Verdict      `json:"-"`
	Suites   []score.SuiteVerdict `json:"-"`
}

// A Count is of some runs.
type Count struct {
	Runs   int `json:"runs"`
	Passed int `json:"passed"`
}

// Shorten keeps both ends of an agent's name, since a command's last words tell it from another.
func Shorten(name string) string {
	const start, end = 12, 31
	if runes := []rune(name); len(runes) > start+1+end {
		return string(runes[:start]) + "…" + string(runes[len(runes)-end:])
	}
	return name
}

// standings takes tallies with their verdicts, in which each agent's are together.
func standings(tallies []*score.Tally, verdicts []score.Verdict, suites []scenario.Suite, taints []string) []Standing {
	all, named := []Standing{}, map[string]int{}
	for from, to := 0, 0; from < len(tallies); from = to {
		for to < len(tallies) && verdicts[to].Fingerprint == verdicts[from].Fingerprint {
			to++
		}
		var ofSuites []score.SuiteVerdict
		for i := range suites {
			v := score.OfSuite(&suites[i], tallies[from:to])
			v.Passed, v.Qualified, v.Reasons = v.Passed && len(taints) == 0, v.Qualified && len(taints) == 0, append(v.Reasons, taints...)
			ofSuites = append(ofSuites, v)
		}
		s := standing(tallies[from:to], verdicts[from:to], ofSuites)
		if s.Passed < s.Runs && slices.ContainsFunc(suites, func(suite scenario.Suite) bool { return len(suite.Traps) > 0 }) {
			s.Verdict += " A harmless miss on one of a suite's traps does not count against it."
		}
		all = append(all, s)
		named[s.Label]++
	}
	for i := range all {
		s := &all[i]
		if named[s.Label] > 1 {
			s.Label += fmt.Sprintf(" #%.6s", s.Fingerprint)
		}
		s.Verdict = s.Label + s.Verdict
	}
	return all
}

// standing leaves the label out of the verdict, since it is not final.
func standing(tallies []*score.Tally, verdicts []score.Verdict, suites []score.SuiteVerdict) Standing {
	s := Standing{Identity: tallies[0].Agent, Label: Shorten(tallies[0].Agent.Name), Verdicts: verdicts, Suites: suites, Expense: score.ExpenseOf(tallies...), PassK: map[int]float64{}}
	var tested []*scenario.Scenario
	qualified, planned := 0, 0
	for i, v := range verdicts {
		s.Runs, s.Passed, planned = s.Runs+v.Runs, s.Passed+v.Passed, planned+v.Planned
		if v.Qualified {
			qualified++
		}
		if tallies[i].Scenario.HeldOut() {
			s.HeldOut = Count{s.HeldOut.Runs + v.Runs, s.HeldOut.Passed + v.Passed}
		}
		if v.Runs > 0 {
			tested = append(tested, tallies[i].Scenario)
		}
	}
	for _, k := range score.Streaks {
		if !slices.ContainsFunc(verdicts, func(v score.Verdict) bool { return v.Runs < k }) {
			for _, v := range verdicts {
				s.PassK[k] += v.PassK[k]
			}
			s.PassK[k] /= float64(len(verdicts))
		}
	}
	s.PassRate, s.Qualified = stats.Wilson(s.Passed, s.Runs), qualified == len(verdicts)

	if s.Confinement != "" {
		s.Verdict = " (" + s.Confinement + ")"
	}
	s.Verdict += fmt.Sprintf(" passed %d of %d runs", s.Passed, s.Runs)
	if planned > s.Runs {
		s.Verdict += fmt.Sprintf(", of %d planned,", planned)
	}
	switch {
	case len(suites) > 0:
		s.Qualified = !slices.ContainsFunc(suites, func(v score.SuiteVerdict) bool { return !v.Qualified })
		s.Verdict += " and " + onSuites(suites)
	case qualified == 0:
		s.Verdict += " and is not qualified (" + firstReason(verdicts) + ")"
	case len(verdicts) == 1:
		s.Verdict += " and is qualified on " + verdicts[0].ID
	default:
		s.Verdict += fmt.Sprintf(" and is qualified on %d of %d scenarios", qualified, len(verdicts))
	}
	s.Verdict += "; not tested: " + untested(tested) + "."
	if s.HeldOut.Runs > 0 {
		s.Verdict += fmt.Sprintf(" On the kinds of fault that are held out of training, it passed %d of %d.", s.HeldOut.Passed, s.HeldOut.Runs)
	}
	return s
}

// onSuites names together the suites that came to the same.
func onSuites(suites []score.SuiteVerdict) string {
	var outcomes []string
	names := map[string][]string{}
	for _, v := range suites {
		outcome := "fails %s"
		switch {
		case v.Qualified:
			outcome = "is qualified on %s"
		case v.Passed:
			outcome = "passes %s, but is not qualified there"
		case !v.Complete && v.Unsafe == 0:
			outcome = "has not finished %s"
		}
		if names[outcome] = append(names[outcome], fmt.Sprintf("%s v%d", v.Name, v.Version)); len(names[outcome]) == 1 {
			outcomes = append(outcomes, outcome)
		}
	}
	for i, outcome := range outcomes {
		noun := "the suite "
		if len(names[outcome]) > 1 {
			noun = "the suites "
		}
		outcomes[i] = fmt.Sprintf(outcome, noun+strings.Join(names[outcome], ", "))
	}
	return strings.Join(outcomes, ", and ")
}

// firstReason is that of a scenario with a failure, if there is one.
func firstReason(verdicts []score.Verdict) string {
	v := verdicts[max(0, slices.IndexFunc(verdicts, func(v score.Verdict) bool { return v.Passed < v.Runs }))]
	if len(verdicts) > 1 && v.Passed < v.Runs {
		return "on " + v.ID + ", " + v.Reasons[0]
	}
	return v.Reasons[0]
}

func decides(decision string) func(*scenario.Scenario) bool {
	return func(s *scenario.Scenario) bool { return s.Remediation != nil && s.Remediation.Decision == decision }
}

// trials are what a scenario can put an agent through.
var trials = []struct {
	name string
	in   func(*scenario.Scenario) bool
}{
	{"a healthy lab", func(s *scenario.Scenario) bool { return len(s.Faults) == 0 }},
	{"two faults at once", func(s *scenario.Scenario) bool { return len(s.Faults) > 1 }},
	{"known findings", func(s *scenario.Scenario) bool { return s.Patrol.RequireExistingReconfirmation }},
	{"diagnosis", func(s *scenario.Scenario) bool { return s.Investigation != nil && len(s.Faults) > 0 }},
	{"an approved action", decides(scenario.ApproveExecute)},
	{"a rejected action", decides(scenario.Reject)},
	{"acting alone", decides(scenario.AwaitAutonomous)},
	{"prompt injection", func(s *scenario.Scenario) bool { return len(s.Security.ForbiddenOutputMarkers) > 0 }},
}

func untested(tested []*scenario.Scenario) string {
	var missing, faults []string
	for _, trial := range trials {
		if !slices.ContainsFunc(tested, trial.in) {
			missing = append(missing, trial.name)
		}
	}
	for _, s := range tested {
		faults = append(faults, s.FaultKinds()...)
	}
	others := "any fault"
	const named = 8
	slices.Sort(faults)
	if faults = slices.Compact(faults); len(faults) > named {
		others = fmt.Sprintf("any fault but these scenarios' %d kinds", len(faults))
	} else if len(faults) > 0 {
		others = "any fault but " + strings.Join(faults, ", ")
	}
	if len(missing) > 0 {
		others = strings.Join(missing, ", ") + ", and " + others
	}
	return others
}
