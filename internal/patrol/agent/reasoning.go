package agent

import (
	"fmt"
	"slices"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// An ailment is one way in which a container can be unwell, and what to say about it.
type ailment struct {
	has    func(*tools.Container) bool
	title  string
	state  string // completes "it ..."
	advice string
	remedy string // the capability that may cure it
	silent bool   // it serves nothing, so those that depend on it show the symptom
}

// crashLoop is the restart count from which a restart is a pattern.
const crashLoop = 3

// The first that applies is the one.
var ailments = []ailment{
	{
		has: func(c *tools.Container) bool {
			return c.Status == "restarting" || c.RestartCount >= crashLoop && c.Status == "running"
		},
		title: "Container is in a restart loop", state: "keeps exiting, and its restart policy keeps restarting it: a crash loop",
		advice: "Inspect its logs, exit code and configuration. Another restart will not help.",
	},
	{
		// One that exited cleanly, with nothing to say that it is a service, has simply finished.
		has: func(c *tools.Container) bool {
			return c.Status == "dead" || c.Status == "exited" && (c.ExitCode != 0 || c.HasHealthcheck || c.RestartPolicy == "always" || c.RestartPolicy == "unless-stopped")
		},
		title: "Container is not running", state: "has stopped: it exited and is not running",
		advice: "Inspect its logs and exit code, then start it and check its health.", remedy: "start", silent: true,
	},
	{
		has:   func(c *tools.Container) bool { return c.Status == "paused" },
		title: "Container is paused", state: "is paused, and does no work",
		advice: "Inspect it and find out who paused it before resuming it.", silent: true,
	},
	{
		has:   func(c *tools.Container) bool { return c.Detached && c.Status == "running" },
		title: "Container has lost its network", state: "is disconnected from its network, so it is unreachable",
		advice: "Inspect its network settings and logs, then reconnect it. A restart will not help.", silent: true,
	},
	{
		has:   func(c *tools.Container) bool { return c.Health == "unhealthy" },
		title: "Container is unhealthy", state: "is running but unhealthy: its health check is failing",
		advice: "Inspect its health check output and logs. If the process is stuck, a restart may cure it.", remedy: "restart",
	},
}

func ailmentOf(c *tools.Container) *ailment {
	for i := range ailments {
		if ailments[i].has(c) {
			return &ailments[i]
		}
	}
	return nil
}

// stoppedDependency is what is wrong with a container that exited cleanly while others still need it.
var stoppedDependency = &ailments[1]

// A scene is the containers at one moment.
type scene []tools.Container

func (s scene) find(name string) *tools.Container {
	if i := slices.IndexFunc(s, func(c tools.Container) bool { return c.Name == name }); i >= 0 {
		return &s[i]
	}
	return nil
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
	return &incident{root: root, cause: stoppedDependency}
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
	return fmt.Sprintf("%s %s. The cause is its dependency %s, which %s.", c.Name, ailmentOf(c).state, n.root.Name, n.cause.state),
		"Attend to the dependency, not to this container. " + n.cause.advice
}
