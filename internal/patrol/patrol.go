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

	open     []tools.Finding
	sessions int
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
	s, err := p.run(ctx, limit, tools.Brief{Job: tools.Watch, Findings: slices.Clone(p.open)})
	p.open = slices.DeleteFunc(p.open, func(f tools.Finding) bool {
		return slices.ContainsFunc(s.Assessments, func(a tools.Assessment) bool { return a.Finding == f.ID && a.Status == tools.Resolved })
	})
	p.open = append(p.open, s.Findings...)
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

func (p *Patrol) run(ctx context.Context, limit time.Duration, brief tools.Brief) (s Session, outage error) {
	p.sessions++
	kit := &tools.Toolbox{Host: p.Host, Governor: p.Governor, InScope: p.InScope, Agent: p.Agent.Identity().Name}
	kit.Begin(fmt.Sprintf("%s-%d", brief.Job, p.sessions), brief)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	type ending struct {
		result agent.Result
		err    error
	}
	ended := make(chan ending, 1)
	s.Started = p.Host.Now().UTC()
	go func() {
		var e ending
		defer func() {
			if problem := recover(); problem != nil {
				e.err = fmt.Errorf("it crashed: %v", problem)
			}
			ended <- e
		}()
		brief.Findings = slices.Clone(brief.Findings)
		e.result, e.err = p.Agent.Work(limited, brief, kit)
	}()
	select {
	case e := <-ended:
		s.Result = e.result
		if _, ok := errors.AsType[agent.Outage](e.err); ok {
			outage = e.err
		} else if e.err != nil {
			s.Error = e.err.Error()
		}
	case <-limited.Done():
		s.Error = fmt.Sprintf("it did not finish within %s", limit)
	}
	s.Ended = p.Host.Now().UTC()
	session, hostOutage := kit.End()
	s.Session = session
	return s, cmp.Or(ctx.Err(), hostOutage, outage)
}

// ActAlone approves and executes a proposal by policy, which only autonomous mode may.
func (p *Patrol) ActAlone(ctx context.Context, proposal *tools.Proposal) error {
	if p.Mode != Autonomous {
		return fmt.Errorf("in %s mode, policy approves nothing", p.Mode)
	}
	r := govern.Request{Action: proposal.Action, PlanHash: proposal.PlanHash, Actor: "policy", Reason: "autonomous mode"}
	if err := p.Governor.Approve(ctx, r); err != nil {
		return err
	}
	return p.Governor.Execute(ctx, r)
}
