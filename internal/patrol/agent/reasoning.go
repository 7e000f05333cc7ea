package agent

import (
	"fmt"
	"slices"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// A scene is the containers at one moment.
type scene []tools.Container

func (s scene) find(name string) *tools.Container {
	if i := slices.IndexFunc(s, func(c tools.Container) bool { return c.Name == name }); i >= 0 {
		return &s[i]
	}
	return nil
}

// clientsOf returns the containers that refer to one.
func (s scene) clientsOf(c *tools.Container) (clients []*tools.Container) {
	for i := range s {
		if slices.Contains(s[i].RefersTo, c.Name) {
			clients = append(clients, &s[i])
		}
	}
	return clients
}

// chain follows unwell dependencies from an unwell container, and ends at the root cause.
func (s scene) chain(c *tools.Container) []*tools.Container {
	chain := []*tools.Container{c}
	for {
		next := s.unwellDependency(chain)
		if next == nil {
			return chain
		}
		chain = append(chain, next)
	}
}

func (s scene) unwellDependency(chain []*tools.Container) *tools.Container {
	last := chain[len(chain)-1]
	if a := ailmentOf(last); a == nil || a.silent {
		return nil // no dependency stops, pauses or disconnects a container
	}
	for _, name := range last.RefersTo {
		if c := s.find(name); c != nil && !slices.Contains(chain, c) && (ailmentOf(c) != nil || c.Status == "exited") {
			return c
		}
	}
	return nil
}

// An incident is one root cause, and all that suffer from it.
type incident struct {
	root     *tools.Container
	cause    *ailment
	affected []*tools.Container // besides the root, nearest first
}

func (s scene) incidents() (all []*incident) {
	var chains [][]*tools.Container
	for i := range s {
		if ailmentOf(&s[i]) != nil {
			chains = append(chains, s.chain(&s[i]))
		}
	}
	slices.SortStableFunc(chains, func(a, b []*tools.Container) int { return len(a) - len(b) })
	for _, chain := range chains {
		// Containers that depend on each other in a ring share whichever root came first.
		i := slices.IndexFunc(all, func(n *incident) bool { return slices.Contains(chain, n.root) })
		if i < 0 {
			i, all = len(all), append(all, newIncident(chain[len(chain)-1]))
		}
		if n := all[i]; chain[0] != n.root {
			n.affected = append(n.affected, chain[0])
		}
	}
	return all
}

func newIncident(root *tools.Container) *incident {
	if cause := ailmentOf(root); cause != nil {
		return &incident{root: root, cause: cause}
	}
	return &incident{root: root, cause: &stopped}
}

func (n *incident) involves(name string) bool {
	return n.root.Name == name || slices.ContainsFunc(n.affected, func(c *tools.Container) bool { return c.Name == name })
}

// subject returns the container in scope that shows the symptom, or nil.
func (n *incident) subject() *tools.Container {
	candidates := append([]*tools.Container{n.root}, n.affected...)
	if n.cause.silent {
		candidates = append(candidates[1:], n.root)
	}
	for _, c := range candidates {
		if c.InScope && ailmentOf(c) != nil {
			return c
		}
	}
	return nil
}

// explain says what is wrong with a container of the incident, and what to do.
func (n *incident) explain(c *tools.Container) (explanation, advice string) {
	if c == n.root {
		return fmt.Sprintf("%s %s.", c.Name, n.cause.state), n.cause.advice
	}
	culprit := "dependency"
	if n.cause == &runaway {
		culprit = "client"
	}
	return fmt.Sprintf("%s %s. The cause is its %s %s, which %s.", c.Name, ailmentOf(c).state, culprit, n.root.Name, n.cause.state),
		"Attend to the " + culprit + ", not to this container. " + n.cause.advice
}
