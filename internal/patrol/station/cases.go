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
	members  []*live.Service
	findings []*casebook.Finding
}

func (t *turn) isUnwell(s *live.Service) bool {
	return s.Symptom != "" || s.Status == "exited" || t.open[s.Name] != nil
}

func (t *turn) unwellAmong(lists ...[]*live.Service) []*live.Service {
	return slices.DeleteFunc(slices.Concat(lists...), func(s *live.Service) bool { return !t.isUnwell(s) })
}

// isSuspect is whether a finding may be about it. One that finished or was stopped can only be a cause.
func isSuspect(s *live.Service) bool { return s.InScope && s.Symptom != "" }

// clusters returns those with something to report, or with a finding that may be over.
func (t *turn) clusters() (all []cluster) {
	placed := map[*live.Service]bool{}
	for _, s := range t.view.Services {
		if placed[s] || !isSuspect(s) && (t.open[s.Name] == nil || !s.Steady()) {
			continue
		}
		c := cluster{members: live.Reach(s, func(s *live.Service) []*live.Service { return t.unwellAmong(s.Needs, s.NeededBy) })}
		for _, member := range c.members {
			if placed[member] = true; t.open[member.Name] != nil {
				c.findings = append(c.findings, t.open[member.Name])
			}
		}
		all = append(all, c)
	}
	return all
}

func (c *cluster) names() (names []string) {
	for _, s := range c.members {
		names = append(names, s.Name)
	}
	return names
}

func (c *cluster) brief() (findings []tools.Finding) {
	for _, f := range c.findings {
		findings = append(findings, f.Finding)
	}
	return findings
}

// situation describes some containers. The agent is asked once about each situation.
func situation(services []*live.Service) string {
	var parts []string
	for _, s := range services {
		switch {
		case s.Symptom != "":
			parts = append(parts, s.Name+" is "+s.Symptom)
		case s.Status == "exited":
			parts = append(parts, s.Name+" is stopped")
		case s.Steady():
			parts = append(parts, s.Name+" is well")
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
