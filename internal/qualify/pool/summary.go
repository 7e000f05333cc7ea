package pool

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// Format is the version of a Summary's stored form.
const Format = "thymus.campaign/v1"

// A Summary is what some runs come to.
type Summary struct {
	Format      string               `json:"format"`
	Scenarios   []score.Verdict      `json:"scenarios"`        // one for each agent and version of a scenario
	Suites      []score.SuiteVerdict `json:"suites,omitempty"` // one for each agent and suite that was named
	Agents      []Standing           `json:"agents"`
	Comparisons []Comparison         `json:"comparisons"`

	// Problems and rejections fail the whole, whatever the runs came to.
	Problems []string    `json:"problems,omitempty"`
	Rejected []Rejection `json:"rejected"`
	Setbacks []Run       `json:"setbacks,omitempty"` // the first of the runs that did not pass
	Notes    []string    `json:"notes,omitempty"`
	Engines  []string    `json:"engines"`

	// These are of a campaign that has just run.
	InventoryChanges []string  `json:"inventory_changes,omitempty"`
	LostWorkers      int       `json:"lost_workers,omitempty"` // times that a job lost its worker
	Dir              string    `json:"dir,omitempty"`
	Started          time.Time `json:"started,omitzero"`
	Seconds          float64   `json:"seconds,omitempty"`

	Runs []Run `json:"-"` // failures, then lab errors, then passes
}

const maxSetbacks = 100

// Summary judges the runs so far. A taint is a reason to trust none of them.
func (p *Pool) Summary(taints ...string) *Summary {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &Summary{
		Format: Format, Scenarios: []score.Verdict{}, Problems: slices.Clone(taints), Notes: p.notes(),
		Rejected: append([]Rejection{}, p.rejected...), Engines: slices.Sorted(maps.Keys(p.engines)), Runs: slices.Clone(p.runs),
	}
	slices.SortFunc(s.Rejected, func(a, b Rejection) int { return cmp.Compare(a.Dir, b.Dir) })
	// The outcomes' names sort in the order that is wanted.
	slices.SortFunc(s.Runs, func(a, b Run) int { return cmp.Or(cmp.Compare(a.Outcome, b.Outcome), cmp.Compare(a.Dir, b.Dir)) })
	for _, r := range s.Runs[:min(len(s.Runs), maxSetbacks)] {
		if r.Outcome != score.Passed {
			s.Setbacks = append(s.Setbacks, r)
		}
	}
	if len(s.Rejected) > 0 {
		taints = append(taints, "some records were rejected, and may have been failures")
	}
	var tallies []*score.Tally
	for _, subject := range p.subjects() {
		p.tallies[subject].Agent.Name = p.names[subject.Fingerprint]
		v := p.tallies[subject].Verdict()
		v.Qualified, v.Reasons = v.Qualified && len(taints) == 0, append(v.Reasons, taints...)
		s.Scenarios, tallies = append(s.Scenarios, v), append(tallies, p.tallies[subject])
	}
	s.Agents = standings(tallies, s.Scenarios, p.suites, taints)
	for _, a := range s.Agents {
		s.Suites = append(s.Suites, a.Suites...)
	}
	s.Comparisons = compare(s.Agents)
	return s
}

func (p *Pool) subjects() []Subject {
	if len(p.expected) > 0 {
		return p.expected
	}
	return slices.SortedFunc(maps.Keys(p.tallies), func(a, b Subject) int {
		return cmp.Or(cmp.Compare(p.names[a.Fingerprint], p.names[b.Fingerprint]), cmp.Compare(a.Fingerprint, b.Fingerprint),
			cmp.Compare(p.tallies[a].Scenario.ID, p.tallies[b].Scenario.ID), cmp.Compare(a.Digest, b.Digest))
	})
}

func (p *Pool) notes() (notes []string) {
	if p.unfinished > 0 {
		notes = append(notes, fmt.Sprintf("runs that were cut short, and do not count: %d", p.unfinished))
	}
	if p.foreign > 0 {
		notes = append(notes, fmt.Sprintf("runs in the folder that are of another agent, fingerprint or version of a scenario, and do not count: %d", p.foreign))
	}
	for _, fingerprint := range slices.Sorted(maps.Keys(p.prices)) {
		if prices := p.prices[fingerprint]; len(prices) > 1 {
			notes = append(notes, fmt.Sprintf("%s ran at different prices, %q, and its cost is the mean over them", p.names[fingerprint], slices.Sorted(slices.Values(prices))))
		}
	}
	for _, image := range slices.Sorted(maps.Keys(p.overrides)) {
		if image != "" {
			notes = append(notes, "the image "+image+" stood in for the scenarios' own")
		}
	}
	return notes
}

// CheckResumable fails unless what has been loaded is the start of what is expected.
func (p *Pool) CheckResumable(imageOverride string) error {
	switch {
	case len(p.rejected) > 0:
		return fmt.Errorf("%s is rejected: %s", p.rejected[0].Dir, p.rejected[0].Reason)
	case p.foreign > 0 && len(p.runs) == 0:
		return fmt.Errorf("all %d of its runs are of other agents, fingerprints or scenarios", p.foreign)
	case len(p.runs) > 0 && !p.overrides[imageOverride]:
		return errors.New("its runs had another --image")
	}
	return nil
}

// Passed reports whether every agent passed every suite or, with none, whether every planned run took place and passed.
func (s *Summary) Passed() bool {
	if len(s.Scenarios) == 0 || len(s.Problems)+len(s.Rejected) > 0 {
		return false
	}
	if len(s.Suites) > 0 {
		return !slices.ContainsFunc(s.Suites, func(v score.SuiteVerdict) bool { return !v.Passed })
	}
	return !slices.ContainsFunc(s.Scenarios, func(v score.Verdict) bool { return !v.AllPassed() })
}

// Qualified reports whether every agent qualified on every suite or, with none, on every scenario.
func (s *Summary) Qualified() bool {
	return s.Passed() && !slices.ContainsFunc(s.Agents, func(a Standing) bool { return !a.Qualified })
}
