package llm

import (
	"errors"
	"fmt"
	"sync"
)

// The caps that apply unless Options give others.
const (
	DefaultMaxDollars = 5
	DefaultMaxTokens  = 2_000_000
)

// ErrSpent means that the cap has been reached. Requests that were under way may have gone over it.
var ErrSpent = errors.New("the spending cap is reached")

// Tokens are what a server said that requests used.
type Tokens struct {
	Input, Output int
	Unreported    bool // for some request it said nothing, so these are too low
}

// Add counts more.
func (t *Tokens) Add(more Tokens) {
	t.Input, t.Output, t.Unreported = t.Input+more.Input, t.Output+more.Output, t.Unreported || more.Unreported
}

type meter struct {
	price      []float64
	maxDollars float64
	maxTokens  int

	mu    sync.Mutex
	spent Tokens
}

func (m *meter) add(t Tokens) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent.Add(t)
}

// Cost returns the dollars that tokens cost, or nil if the price is unknown.
func (m *Model) Cost(t Tokens) *float64 {
	if m.meter.price == nil {
		return nil
	}
	return new((float64(t.Input)*m.meter.price[0] + float64(t.Output)*m.meter.price[1]) / 1e6)
}

// Spent returns an ErrSpent once the cap is reached.
func (m *Model) Spent() error {
	m.meter.mu.Lock()
	defer m.meter.mu.Unlock()
	switch t, cost := m.meter.spent, m.Cost(m.meter.spent); {
	case cost != nil && *cost >= m.meter.maxDollars:
		return fmt.Errorf("%w, at $%.2f; raise it with --max-spend", ErrSpent, *cost)
	case cost == nil && t.Input+t.Output >= m.meter.maxTokens:
		return fmt.Errorf("%w, at %d tokens; raise it with --max-tokens, or give --price", ErrSpent, t.Input+t.Output)
	}
	return nil
}

// Estimate says what some tokens would cost, and what the cap is.
func (m *Model) Estimate(t Tokens) string {
	text := fmt.Sprintf("about %d input and %d output tokens", t.Input, t.Output)
	switch cost := m.Cost(t); {
	case cost == nil:
		return fmt.Sprintf("%s, at an unknown price (give --price); it stops at %d tokens", text, m.meter.maxTokens)
	case *cost == 0:
		return text + ", at no cost"
	default:
		return fmt.Sprintf("%s, or $%.2f; it stops at $%.2f", text, *cost, m.meter.maxDollars)
	}
}
