package station

import (
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// A cluster is containers that are not well, and that need one another. One session judges it, so that a
// cause is reported once, and an agent sees no more trouble at a time than it did in a lab.
type cluster struct {
	names    []string
	key      string   // the agent is asked once for each
	suspects []string // that a new finding may be about
	// findings are those to assess. One that a person has put aside is left out until it is over, so that it hides nothing new.
	findings []*casebook.Finding
	over     []string // the containers that have findings, and are well
}

func (t *turn) isUnwell(s *live.Service) bool {
	return s.Symptom != "" || s.Status == "exited" || t.open[s.Name] != nil
}

func (t *turn) unwellAmong(lists ...[]*live.Service) []*live.Service {
	return slices.DeleteFunc(slices.Concat(lists...), func(s *live.Service) bool { return !t.isUnwell(s) })
}

// isSuspect is whether a finding may be about it. One that finished or was stopped can only be a cause.
func isSuspect(s *live.Service) bool { return s.InScope && s.Symptom != "" }

func (t *turn) isOver(s *live.Service) bool {
	return t.open[s.Name] != nil && s.Steady() && t.open[s.Name].MayClose()
}

// clusters returns those with something to report, or with a finding that may be over.
func (t *turn) clusters() (all []cluster) {
	placed := map[*live.Service]bool{}
	for _, s := range t.view.Services {
		if placed[s] || !isSuspect(s) && !t.isOver(s) {
			continue
		}
		members := live.Reach(s, func(s *live.Service) []*live.Service { return t.unwellAmong(s.Needs, s.NeededBy) })
		for _, member := range members {
			placed[member] = true
		}
		if c := t.clusterOf(members); len(c.suspects)+len(c.over) > 0 {
			all = append(all, c)
		}
	}
	return all
}

func (t *turn) clusterOf(members []*live.Service) (c cluster) {
	var putAside []string
	for _, s := range members {
		if c.names = append(c.names, s.Name); isSuspect(s) {
			c.suspects = append(c.suspects, s.Name)
		}
		switch f := t.open[s.Name]; {
		case f == nil:
		case t.isOver(s):
			c.findings, c.over = append(c.findings, f), append(c.over, s.Name)
		case f.Quiet():
			putAside = append(putAside, f.Covers()...)
		default:
			c.findings = append(c.findings, f)
		}
	}
	c.suspects = slices.DeleteFunc(c.suspects, func(name string) bool { return slices.Contains(putAside, name) })
	c.key = situation(members)
	if len(c.over) > 0 {
		c.key += "; well again: " + strings.Join(slices.Sorted(slices.Values(c.over)), ", ")
	}
	return c
}

func (c *cluster) brief() (findings []tools.Finding) {
	for _, f := range c.findings {
		findings = append(findings, f.Finding)
	}
	return findings
}

// situation says what is wrong with some containers.
func situation(services []*live.Service) string {
	var parts []string
	for _, s := range services {
		switch {
		case s.Symptom != "":
			parts = append(parts, s.Name+" is "+s.Symptom)
		case s.Status == "exited":
			parts = append(parts, s.Name+" is stopped")
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "; ")
}

// withCauses returns a container, and the unwell ones that it needs.
func withCauses(s *live.Service) []*live.Service {
	return live.Reach(s, func(s *live.Service) []*live.Service {
		return slices.DeleteFunc(slices.Clone(s.Needs), func(s *live.Service) bool { return s.Symptom == "" && s.Status != "exited" })
	})
}

func needsOf(services []*live.Service) (needs []*live.Service) {
	for _, s := range services {
		needs = append(needs, s.Needs...)
	}
	return needs
}
