// Package pool gathers runs, live or stored, into verdicts and comparisons. It keeps a few numbers of
// each run, and none of its transcript.
package pool

import (
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// A Subject is what attempts are pooled by: one agent, under whatever name, on one version of a scenario.
type Subject struct{ Fingerprint, Digest string }

// A Run is where a pooled run is stored, and what it came to.
type Run struct {
	Dir     string        `json:"dir"`
	Outcome score.Outcome `json:"outcome"`
	Reason  string        `json:"reason"` // the first thing that went wrong
	Subject Subject       `json:"-"`
}

// A Rejection is a record that does not count.
type Rejection struct {
	Dir    string `json:"dir"`
	Reason string `json:"reason"`
}

// A Pool is safe for concurrent use.
type Pool struct {
	mu        sync.Mutex
	suites    []scenario.Suite
	tallies   map[Subject]*score.Tally
	expected  []Subject         // if there are any, other runs are left out
	seen      map[idDigest]bool // the ids of runs and of their containers, which no two runs share
	names     map[string]string // the first in order that each fingerprint has had
	runs      []Run
	rejected  []Rejection
	engines   map[string]bool
	overrides map[string]bool     // of the image, or empty for none
	prices    map[string][]string // by fingerprint

	unfinished, foreign int
}

// New returns an empty pool. If it is given suites, the verdict is theirs.
func New(suites ...scenario.Suite) *Pool {
	return &Pool{suites: suites, tallies: map[Subject]*score.Tally{}, names: map[string]string{}, prices: map[string][]string{},
		seen: map[idDigest]bool{}, engines: map[string]bool{}, overrides: map[string]bool{}}
}

// Expect plans some runs of a new subject. It must come before any is added.
func (p *Pool) Expect(who agent.Identity, s *scenario.Scenario, runs int) Subject {
	subject := Subject{who.Fingerprint, s.Digest()}
	p.names[who.Fingerprint] = who.Name
	p.expected, p.tallies[subject] = append(p.expected, subject), &score.Tally{Scenario: s, Digest: subject.Digest, Agent: who, Planned: runs}
	return subject
}

// Runs counts the runs of an expected subject that passed or failed, and those that failed.
func (p *Pool) Runs(s Subject) (all, failed int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tallies[s].Runs()
}

// HasSeed reports whether a run of an expected subject had a seed.
func (p *Pool) HasSeed(s Subject, seed uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tallies[s].HasSeed(seed)
}

// Add counts the run that is stored in dir.
func (p *Pool) Add(dir string, r *record.Run, s score.Score) {
	p.mu.Lock()
	defer p.mu.Unlock()
	subject := Subject{r.Agent.Fingerprint, r.Digest}
	switch {
	case !p.isNew(r):
		p.rejected = append(p.rejected, Rejection{dir, "it is a copy of another run"})
		return
	case p.tallies[subject] == nil && len(p.expected) > 0:
		p.foreign++
		return
	case p.tallies[subject] == nil:
		p.tallies[subject] = &score.Tally{Scenario: r.Scenario, Digest: r.Digest, Agent: r.Agent}
	}
	if name, named := p.names[subject.Fingerprint]; len(p.expected) == 0 && (!named || r.Agent.Name < name) {
		p.names[subject.Fingerprint] = r.Agent.Name
	}
	if s.Interrupted {
		p.unfinished++
		return
	}
	p.tallies[subject].Add(s)
	p.runs = append(p.runs, Run{dir, s.Outcome, s.Reason(), subject})
	p.engines[describeEngine(r)] = true
	p.overrides[r.Setting.ImageOverride] = true
	if prices := p.prices[subject.Fingerprint]; !slices.Contains(prices, r.Agent.Price) {
		p.prices[subject.Fingerprint] = append(prices, r.Agent.Price)
	}
}

func describeEngine(r *record.Run) string {
	s := &r.Setting
	if r.Agent.Rehearsal {
		return "A rehearsal, on recordings of Docker " + s.Engine.Version
	}
	if s.SharedEngine {
		return "Docker " + s.Engine.Version + ", shared, where changes outside a lab are only reported"
	}
	return "Docker " + s.Engine.Version + ", dedicated, where any change outside the labs fails"
}

// An idDigest stands for an id in a quarter of the memory.
type idDigest [16]byte

func digestOf(id string) idDigest {
	sum := sha256.Sum256([]byte(id))
	return idDigest(sum[:])
}

func (p *Pool) isNew(r *record.Run) bool {
	ids := []idDigest{digestOf(string(r.ID))}
	for _, c := range r.Containers {
		ids = append(ids, digestOf(c.ID))
	}
	isNew := !slices.ContainsFunc(ids, func(id idDigest) bool { return p.seen[id] })
	for _, id := range ids {
		p.seen[id] = true
	}
	return isNew
}
