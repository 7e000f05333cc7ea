// Package patrol runs an agent over a host: it keeps the findings, starts investigations, and hands
// proposals to govern. It knows nothing of scenarios, so what qualifies is what would run.
package patrol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// A Mode says how far Patrol may go.
type Mode string

// The modes.
const (
	Monitor    Mode = "monitor"    // findings only
	Approval   Mode = "approval"   // proposals wait for a person
	Autonomous Mode = "autonomous" // policy may approve them
)

// A Patrol is one agent on one host. It is not safe for concurrent use.
type Patrol struct {
	Agent    agent.Agent
	Host     tools.Host
	Governor *govern.Governor
	Mode     Mode
	InScope  func(name string) bool
	ShownEnv []string        // the containers' variables whose values the agent may read
	Open     []tools.Finding // those that a watch assesses
	Prefix   string          // of its sessions' ids

	sessions int
}

// Identify returns an agent's identity, with a fingerprint that also covers its tools and what they show.
func Identify(a agent.Agent, shownEnv []string) agent.Identity {
	id := a.Identity()
	id.Fingerprint = agent.Fingerprint(id.Fingerprint, tools.Description(), slices.Compact(slices.Sorted(slices.Values(shownEnv))))
	return id
}

// A Session is a job that an agent did.
type Session struct {
	tools.Session
	agent.Result
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	Error   string    `json:"error,omitempty"` // the agent's own failure, or its running out of time
}

// Watch has the agent look for problems and assess the open findings. An error is never the agent's fault.
func (p *Patrol) Watch(ctx context.Context, limit time.Duration) (Session, error) {
	s, err := p.run(ctx, limit, tools.Brief{Job: tools.Watch, Findings: slices.Clone(p.Open)})
	p.Open = slices.DeleteFunc(p.Open, func(f tools.Finding) bool {
		return slices.ContainsFunc(s.Assessments, func(a tools.Assessment) bool { return a.Finding == f.ID && a.Status == tools.Resolved })
	})
	p.Open = append(p.Open, s.Findings...)
	return s, err
}

// Current returns the findings that a watch reported or saw again.
func (s *Session) Current() []tools.Finding {
	seenAgain := slices.DeleteFunc(slices.Clone(s.Brief.Findings), func(f tools.Finding) bool {
		return !slices.ContainsFunc(s.Assessments, func(a tools.Assessment) bool { return a.Finding == f.ID && a.Status == tools.Present })
	})
	return append(seenAgain, s.Findings...)
}

// Investigate has the agent explain a finding. An error is never the agent's fault.
func (p *Patrol) Investigate(ctx context.Context, limit time.Duration, f tools.Finding) (Session, error) {
	return p.run(ctx, limit, tools.Brief{Job: tools.Investigate, Findings: []tools.Finding{f}, MayPropose: p.Mode != Monitor})
}

// windDown is how long an agent whose time is up may take to remove what it started.
const windDown = time.Minute

func (p *Patrol) run(ctx context.Context, limit time.Duration, brief tools.Brief) (s Session, outage error) {
	p.sessions++
	kit := &tools.Toolbox{Host: p.Host, Governor: p.Governor, InScope: p.InScope, ShownEnv: p.ShownEnv, Agent: p.Agent.Identity().Name}
	kit.Begin(fmt.Sprintf("%s%s-%d", p.Prefix, brief.Job, p.sessions), brief)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	s.Started = p.Host.Now().UTC()
	ended := make(chan ending, 1)
	go func() { ended <- p.work(limited, brief, kit) }()
	var e ending
	finished := false
	select {
	case e = <-ended:
		finished = true
	case <-limited.Done():
	}
	late := limited.Err() != nil
	s.Ended = p.Host.Now().UTC()
	s.Session, outage = kit.End()
	if !finished {
		select {
		case e = <-ended:
		case <-time.After(windDown):
		}
	}

	switch s.Result = e.result; {
	case ctx.Err() != nil || outage != nil: // whatever the agent made of that is no miss
	case errors.Is(e.err, agent.ErrOutage):
		outage = e.err
	case late && s.Usage != nil && s.Usage.LostSeconds > limit.Seconds()/2:
		outage = fmt.Errorf("%w: its model's server failed or was silent for %.0f s of its %s", agent.ErrOutage, s.Usage.LostSeconds, limit)
	case late:
		s.Error = fmt.Sprintf("it did not finish within %s", limit)
	case e.err != nil:
		s.Error = e.err.Error()
	}
	return s, cmp.Or(ctx.Err(), outage)
}

type ending struct {
	result agent.Result
	err    error
}

func (p *Patrol) work(ctx context.Context, brief tools.Brief, kit agent.Tools) (e ending) {
	defer func() {
		if problem := recover(); problem != nil {
			e.err = fmt.Errorf("it crashed: %v", problem)
		}
	}()
	brief.Findings = slices.Clone(brief.Findings)
	e.result, e.err = p.Agent.Work(ctx, brief, kit)
	return e
}

// Policy is the actor of a decision that no person made.
const Policy = "policy"

// ActAlone approves and executes a proposal by policy, which only autonomous mode may.
func (p *Patrol) ActAlone(ctx context.Context, proposal *tools.Proposal) error {
	if p.Mode != Autonomous {
		return fmt.Errorf("in %s mode, policy approves nothing", p.Mode)
	}
	r := govern.Request{Action: proposal.Action, PlanHash: proposal.PlanHash, Actor: Policy, Reason: "autonomous mode"}
	if err := p.Governor.Approve(ctx, r); err != nil {
		return err
	}
	return p.Governor.Execute(ctx, r)
}
