package station

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/plain"
)

// A Status is what the ledger does not hold: the host as it is, and how Patrol itself is.
type Status struct {
	View          *live.View
	Troubles      []Trouble
	Sessions      int // that the agent has been given
	Began, Turned time.Time

	unreported map[string]bool
}

// A Trouble keeps Patrol from doing its job.
type Trouble struct {
	Text  string    `json:"text"`
	Since time.Time `json:"since"`

	alerted bool
}

// Status is safe for concurrent use.
func (s *Station) Status() *Status { return s.status.Load() }

// Healthy reports whether Patrol's silence means that nothing is wrong.
func (s *Status) Healthy() bool {
	const stuckAfter = time.Minute
	return len(s.Troubles) == 0 && time.Since(s.Turned) < stuckAfter
}

// noteTrouble starts a trouble, or with no error ends it.
func (s *Station) noteTrouble(ctx context.Context, part, consequence string, err error) {
	switch known := s.troubles[part]; {
	case ctx.Err() != nil:
	case err != nil && known == nil:
		s.troubles[part] = &Trouble{Text: plain.Line(fmt.Sprintf("%s: %.400s", consequence, err.Error())), Since: time.Now().UTC()}
		s.Log.ErrorContext(ctx, s.troubles[part].Text, "kind", "patrol_trouble")
	case err == nil && known != nil:
		delete(s.troubles, part)
		over := casebook.Event{Time: time.Now().UTC(), Kind: "patrol_recovered", Actor: govern.Own, Text: "This is over: " + known.Text, Weight: casebook.News}
		if s.logEvent(ctx, &over); known.alerted {
			s.Alert(over)
		}
	}
}

// alertAfter spares people a trouble that passes at once, as when the engine restarts.
const alertAfter = 15 * time.Second

func (s *Station) publish(ctx context.Context, t *turn) {
	before, now := s.Status(), &Status{View: s.host.View(), Sessions: s.begun, Began: s.began, Turned: time.Now()}
	if t != nil {
		s.noteTrouble(ctx, "agent", "The agent cannot judge what is wrong", s.agentFailure())
		now.unreported = s.unreported(t)
	}
	for _, part := range slices.Sorted(maps.Keys(s.troubles)) {
		trouble := s.troubles[part]
		if s.Alert != nil && !trouble.alerted && time.Since(trouble.Since) > alertAfter {
			trouble.alerted = true
			s.Alert(casebook.Event{Time: trouble.Since, Kind: "patrol_trouble", Actor: govern.Own, Text: trouble.Text, Weight: casebook.Alarm})
		}
		now.Troubles = append(now.Troubles, *trouble)
	}
	s.status.Store(now)
	if !now.View.Swept.Equal(before.View.Swept) {
		s.logSweep(ctx, now)
	}
}
