package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
)

// A moment is one line of a run's timeline.
type moment struct {
	Seconds         float64 // from the run's start
	Who, What, Text string
	Bad             bool
}

type timeline struct {
	start   time.Time
	moments []moment
}

func (t *timeline) add(at time.Time, bad bool, who, what, text string) {
	t.moments = append(t.moments, moment{at.Sub(t.start).Seconds(), who, what, fmt.Sprintf("%.1200s", strings.TrimSpace(text)), bad})
}

const maxMoments = 300

// timelineOf leaves out the engine's events from building and removing the lab, and its healthchecks.
func timelineOf(r *record.Run) (moments []moment, omitted int) {
	if len(r.Phases) == 0 {
		return nil, 0
	}
	t := timeline{start: r.Phases[0].Started}
	for _, p := range r.Phases {
		if t.add(p.Started, false, "phase", string(p.Name), ""); p.Error != "" {
			t.add(p.Ended, true, "lab", "error", p.Error)
		}
	}
	for _, c := range r.Checks {
		t.add(c.Time, !c.Held, "probe", c.Predicate.String(), "observed "+c.Observed)
	}
	for _, s := range r.Sessions() {
		t.session(s)
	}
	for _, a := range r.Actions {
		for _, e := range a.History {
			t.add(e.Time, false, "ledger", fmt.Sprintf("%s of %s: %s %s", a.Capability, a.ResourceName, e.Kind, e.Verification), fmt.Sprintf("by %s. %s", e.Actor, e.Note))
		}
	}
	built, removing := r.Phases[0].Ended, r.Phases[len(r.Phases)-1].Started
	for _, e := range slices.Concat(r.Journal.Events, r.Journal.Outside) {
		healthcheck := e.Action == "exec" && slices.ContainsFunc(r.Containers, func(c record.Container) bool { return c.HealthExec == e.Detail })
		if !healthcheck && e.Time.After(built) && e.Time.Before(removing) {
			t.add(e.Time, false, "docker", e.Action+" of "+e.Container, e.Detail)
		}
	}
	slices.SortStableFunc(t.moments, func(a, b moment) int { return cmp.Compare(a.Seconds, b.Seconds) })
	shown := min(len(t.moments), maxMoments)
	return t.moments[:shown], len(t.moments) - shown
}

func answerOf(e agent.Exchange) string {
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(e.Answer)) {
		fields = append(fields, fmt.Sprintf("%s: %.300s", name, e.Answer[name]))
	}
	return strings.Join(fields, "; ")
}

func (t *timeline) session(s *patrol.Session) {
	for _, call := range s.Calls {
		text := call.Output
		if call.Failed || !tools.Reads(call.Tool) {
			text += "\n" + call.Input
		}
		t.add(call.Time, call.Failed, "agent", fmt.Sprintf("call %d, %s", call.Number, call.Tool), text)
	}
	for _, e := range s.Exchanges {
		t.add(e.Time, false, "model", answerOf(e), e.Question)
	}
	if s.Analysis != "" {
		t.add(s.Ended, false, "agent", "closing words", ending(s.Analysis))
	}
	if s.Error != "" {
		t.add(s.Ended, true, "agent", "error", s.Error)
	}
}
