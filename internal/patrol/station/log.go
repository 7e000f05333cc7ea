package station

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/plain"
)

func (s *Station) log(ctx context.Context, state *casebook.State) {
	events, _ := s.book.Events(ctx, state, s.logged, 0) // the next turn's State reports any error
	for i := range events {
		s.logEvent(ctx, &events[i])
		s.logged = events[i].Head
	}
}

func (s *Station) logEvent(ctx context.Context, e *casebook.Event) {
	level, attributes := slog.LevelInfo, []any{"kind", e.Kind}
	if e.Weight == casebook.Alarm {
		level = slog.LevelWarn
	}
	for _, pair := range [][2]string{{"resource", e.Resource}, {"finding", e.Finding}, {"action", e.Action}} {
		if pair[1] != "" {
			attributes = append(attributes, pair[0], pair[1])
		}
	}
	if e.Seq > 0 {
		attributes = append(attributes, "seq", e.Seq)
	}
	s.Log.Log(ctx, level, e.Text, attributes...)
}

// logSweep speaks when what Patrol cannot judge has changed.
func (s *Station) logSweep(ctx context.Context, status *Status) {
	var blind []string
	_, unjudged := status.count()
	for _, u := range unjudged {
		blind = append(blind, u.Resource+" ("+u.Reason+")")
	}
	if text := strings.Join(blind, ", "); text != s.blindSpots {
		if s.blindSpots = text; text != "" {
			s.Log.WarnContext(ctx, plain.Line(fmt.Sprintf("Patrol cannot judge %.2000s", text)), "kind", "unjudged")
		}
	}
}
