package live

import (
	"fmt"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
)

// An ending is what events showed of how a container last stopped.
type ending int

const (
	unseen ending = iota
	asked
	unasked
)

// staleAfter is when a failed container is only somebody's leftover.
const staleAfter = 24 * time.Hour

// symptomOf only decides when to call the agent, whichever that is. What is wrong is for the agent to say.
func symptomOf(c *docker.Container, how ending, now time.Time) (symptom string, stopped bool) {
	switch {
	case c.Status == "exited" && wasStopped(c, how):
		return "", true
	case c.Status == "exited" && now.Sub(c.FinishedAt) > staleAfter && c.StartError == "":
		return "", false
	case c.Status == "exited" || c.Status == "dead":
		return fmt.Sprintf("%s with code %d", c.Status, c.ExitCode), false
	case c.Status == "created" && c.StartError != "" && now.Sub(c.CreatedAt) < staleAfter:
		return "unable to start", false
	case c.Status == "paused":
		return "paused", false
	case c.Running && c.RecentRestarts(now) >= agent.LoopingFrom:
		return "in a restart loop", false
	case c.Status != "running":
		return "", false
	case c.Detached():
		return "on no network", false
	case c.Health == "unhealthy" && !isOnlyMarked(c):
		return "unhealthy", false
	case c.Flapping():
		return "flapping", false
	}
	return "", false
}

// isOnlyMarked holds after a pause: the engine calls a container unhealthy from then until a healthcheck passes.
func isOnlyMarked(c *docker.Container) bool {
	return c.Health == "unhealthy" && (len(c.Probes) == 0 || slices.ContainsFunc(lastProbes(c, 0), func(p docker.Probe) bool { return p.ExitCode == 0 }))
}

// lastProbes returns as many as it takes to turn unhealthy, and some more.
func lastProbes(c *docker.Container, more int) []docker.Probe {
	if c.Healthcheck == nil {
		return nil
	}
	return c.Probes[max(0, len(c.Probes)-c.Healthcheck.Retries-more):]
}

// Undecided reports whether it has no symptom, and its healthcheck may be about to show one.
func (s *Service) Undecided() bool {
	return s.Symptom == "" && s.Running && (s.Faltering() || s.Health == "starting" || s.Status == "restarting" || isOnlyMarked(s.Container))
}

func wasStopped(c *docker.Container, how ending) bool {
	return c.StartError == "" && (surelyStopped(c, how) || how == unseen && !c.OOMKilled && c.Signalled())
}

func surelyStopped(c *docker.Container, how ending) bool {
	wouldBeRestarted := c.RestartPolicy == "always" || c.RestartPolicy == "unless-stopped"
	return how == asked || wouldBeRestarted || c.ExitCode == 0 && !c.OOMKilled
}

// Steady reports whether it has been well for long enough to be believed.
func (s *Service) Steady() bool {
	if s.Unread || s.Symptom != "" || s.Status != "running" || time.Since(s.StartedAt) < s.Settling() {
		return false
	}
	if s.Healthcheck == nil {
		return true
	}
	return s.Health == "healthy" && !slices.ContainsFunc(lastProbes(s.Container, 1), func(p docker.Probe) bool { return p.ExitCode != 0 })
}

// ProbeIsDue reports whether its healthcheck may have run since it was read.
func (s *Service) ProbeIsDue() bool {
	return s.Status == "running" && len(s.Probes) > 0 && s.Healthcheck != nil && time.Since(s.Probes[len(s.Probes)-1].Started) > s.Healthcheck.Interval
}

// Blind says why Patrol cannot tell whether it works, or is empty.
func (s *Service) Blind(swept time.Time) string {
	switch h := s.Healthcheck; {
	case s.Unread:
		return "the engine does not answer for it"
	case s.Status != "running" || s.Symptom != "":
		return ""
	case h == nil:
		return "it has no healthcheck, so only an exit would show"
	case s.Health == "starting" && swept.Sub(s.StartedAt) > h.StartPeriod+2*time.Duration(h.Retries+1)*(h.Interval+h.Timeout):
		return "its healthcheck has never given an answer"
	case len(s.Probes) > 0 && swept.Sub(s.Probes[len(s.Probes)-1].Started) > time.Minute+2*(h.Interval+h.Timeout) && s.Health != "starting":
		return "its healthcheck has stopped running"
	}
	return ""
}
