package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// progress prints a line for each finished run and, on a terminal, keeps a status line below them.
type progress struct {
	mu                sync.Mutex
	out               io.Writer
	live, namesAgents bool
	total, done       int
	began             time.Time
	phases            map[scenario.RunID]record.PhaseName
}

func newProgress(out io.Writer, namesAgents, live bool) *progress {
	return &progress{out: out, live: live, namesAgents: namesAgents, phases: map[scenario.RunID]record.PhaseName{}}
}

func (p *progress) Say(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.say(message)
}

func (p *progress) say(message string) {
	p.erase()
	p.print(plain.Line(message) + "\n")
	p.draw()
}

func (p *progress) Began(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done, p.total, p.began = done, total, time.Now(); done > 0 {
		p.say(fmt.Sprintf("Resuming, with %d of %d runs made", done, total))
	}
}

func (p *progress) Entered(run scenario.RunID, phase record.PhaseName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.phases[run] = phase; phase == "" {
		delete(p.phases, run)
	}
	p.draw()
}

func (p *progress) Finished(r *record.Run, s score.Score, willRetry bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.phases, r.ID)
	outcome := s.Outcome.Words()
	if willRetry {
		outcome += ", running again"
	} else {
		p.done++
	}
	subject := r.Scenario.ID
	if p.namesAgents {
		subject = pool.Shorten(r.Agent.Name) + " on " + subject
	}
	took := r.Phases[len(r.Phases)-1].Ended.Sub(r.Phases[0].Started)
	p.say(strings.TrimSpace(fmt.Sprintf("[%d/%d] %s: %s (%.0f s) %.900s", p.done, p.total, subject, outcome, took.Seconds(), s.Reason())))
}

func (p *progress) draw() {
	if !p.live || p.began.IsZero() {
		return
	}
	counts := map[record.PhaseName]int{}
	for _, phase := range p.phases {
		counts[phase]++
	}
	status := fmt.Sprintf("%d/%d done, %.0f s", p.done, p.total, time.Since(p.began).Seconds())
	for _, phase := range record.Phases {
		if counts[phase] > 0 {
			status += fmt.Sprintf(" | %s %d", phase, counts[phase])
		}
	}
	p.erase()
	p.print(fmt.Sprintf("%.79s", status)) // a line that wrapped could not be erased
}

func (p *progress) erase() {
	if p.live {
		p.print("\r\x1b[K")
	}
}

// print ignores errors, since a campaign must not stop for want of someone watching.
func (p *progress) print(text string) { _, _ = io.WriteString(p.out, text) }
