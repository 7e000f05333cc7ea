package qualify

import (
	"context"
	"slices"
	"sync"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// A lookout notes each bystander that the agent is shown unwell. Looking afterwards would miss one that has recovered,
// as they do on a busy engine, and the agent would be blamed for telling the truth.
type lookout struct {
	tools.Host
	run *run

	mu     sync.Mutex
	unwell []record.Check
}

func (l *lookout) Containers(ctx context.Context) ([]docker.Container, error) {
	all, err := l.Host.Containers(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.run.Scenario.Baseline {
		name := l.run.record.Container(p.Target).Name
		i := slices.IndexFunc(all, func(c docker.Container) bool { return c.Name == name })
		noted := slices.ContainsFunc(l.unwell, func(c record.Check) bool { return c.Predicate.Target == p.Target })
		if i < 0 || noted || p.Probe == scenario.ProbeInventory || l.run.Scenario.Involves(p.Target) {
			continue
		}
		check := lab.Observe(p, &all[i], l.run.ID)
		if check.Held && p.Probe == scenario.ProbeHealth && (all[i].Flapping() || all[i].Faltering()) {
			check.Held, check.Observed = false, "healthy, with failed checks"
		}
		if !check.Held {
			l.unwell = append(l.unwell, check)
		}
	}
	return all, err
}

// report records what has been seen during a phase, and starts afresh.
func (l *lookout) report(phase record.PhaseName) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.run.note(phase, l.unwell)
	l.unwell = nil
}
