package llm

import (
	"errors"
	"sync"
	"time"
)

// The caps that the command line starts from.
const (
	DefaultMaxDollars = 5
	DefaultMaxTokens  = 2_000_000
)

// ErrSpent means that the cap has been reached. Requests that were under way may have gone over it.
var ErrSpent = errors.New("the spending cap is reached")

// Tokens are what a server said that requests used.
type Tokens struct {
	Input, Output int
	Unreported    bool          // for some request it said nothing, so these are too low
	Lost          time.Duration // to attempts that the server failed, or never answered
}

// Add counts more.
func (t *Tokens) Add(more Tokens) {
	t.Lost += more.Lost
	t.Input, t.Output, t.Unreported = t.Input+more.Input, t.Output+more.Output, t.Unreported || more.Unreported
}

// A meter is shared by all the models of one command.
type meter struct {
	period time.Duration

	mu    sync.Mutex
	since time.Time
	spent Spend
}

func (m *Model) charge(t Tokens) {
	m.meter.mu.Lock()
	defer m.meter.mu.Unlock()
	if m.Rates != nil {
		m.meter.spent.Dollars += m.Rates.of(t)
	} else {
		m.meter.spent.Tokens += t.Input + t.Output
	}
}

// Spend returns what this model, and those that were opened with it, have spent.
func (m *Model) Spend() Spend {
	m.meter.mu.Lock()
	defer m.meter.mu.Unlock()
	if meter := m.meter; meter.period > 0 && time.Since(meter.since) >= meter.period {
		meter.since, meter.spent = time.Now(), Spend{}
	}
	return m.meter.spent
}

// Spent returns an ErrSpent once the cap is reached.
func (m *Model) Spent() error { return m.Check(m.Spend()) }
