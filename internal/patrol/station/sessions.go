package station

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
)

const (
	sessionLimit  = 10 * time.Minute
	askAgainAfter = time.Hour // about a situation that has not changed

	// A session that failed is tried again, each time after twice as long.
	firstRetry, lastRetry = time.Minute, 16 * time.Minute
)

// An attempt is the last session on something. The nil attempt is none.
type attempt struct {
	names   []string
	at      time.Time
	wait    time.Duration
	failure error // of the agent
}

func (a *attempt) isDue() bool { return a == nil || time.Since(a.at) > a.wait }

// failed returns the attempt that follows one.
func (a *attempt) failed(names []string, failure error) *attempt {
	if a == nil || a.failure == nil {
		return &attempt{names, time.Now(), firstRetry, failure}
	}
	return &attempt{names, time.Now(), min(2*a.wait, lastRetry), failure}
}

func (s *Station) agentFailure() error {
	for _, attempts := range []map[string]*attempt{s.watches, s.stalled} {
		for _, key := range slices.Sorted(maps.Keys(attempts)) {
			if a := attempts[key]; a.failure != nil {
				return fmt.Errorf("%.200s: %w", strings.Join(a.names, ", "), a.failure)
			}
		}
	}
	return nil
}

// session runs the agent in a free slot.
func (s *Station) session(holds []string, inScope func(string) bool, work func(*patrol.Patrol) (settle func())) {
	s.sessions++
	s.begun++
	p := &patrol.Patrol{
		Agent: s.Agent, Host: s.host, Governor: s.governor, Mode: s.Mode, InScope: inScope, ShownEnv: s.ShownEnv, Prefix: strings.ToLower(rand.Text()[:8]) + "-",
	}
	s.start(holds, func() func() {
		settle := work(p)
		return func() {
			s.sessions--
			settle()
		}
	})
}
