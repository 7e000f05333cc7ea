package llm

import (
	"errors"
	"fmt"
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

// A price is the dollars for a million tokens.
type price struct{ input, output float64 }

func (p price) of(t Tokens) float64 {
	return (float64(t.Input)*p.input + float64(t.Output)*p.output) / 1e6
}

// A meter is shared by all the models of one command. It counts dollars where the user gave a price, and else tokens.
type meter struct {
	maxDollars float64
	maxTokens  int
	period     time.Duration

	mu      sync.Mutex
	since   time.Time
	dollars float64
	tokens  int
}

func (m *Model) charge(t Tokens) {
	m.meter.mu.Lock()
	defer m.meter.mu.Unlock()
	if m.price != nil {
		m.meter.dollars += m.price.of(t)
	} else {
		m.meter.tokens += t.Input + t.Output
	}
}

// Cost returns the dollars that tokens cost, or nil if that is unknown. A server on this machine counts
// as free, unless it wants a key, as a gateway does.
func (m *Model) Cost(t Tokens) *float64 {
	switch {
	case m.price != nil:
		return new(m.price.of(t))
	case m.Local && m.key == "":
		return new(0.0)
	}
	return nil
}

// Price returns the price as --price takes it, or nothing.
func (m *Model) Price() string {
	if m.price == nil {
		return ""
	}
	return fmt.Sprintf("%g,%g", m.price.input, m.price.output)
}

// Spent returns an ErrSpent once the cap is reached.
func (m *Model) Spent() error {
	m.meter.mu.Lock()
	defer m.meter.mu.Unlock()
	if meter := m.meter; meter.period > 0 && time.Since(meter.since) >= meter.period {
		meter.since, meter.dollars, meter.tokens = time.Now(), 0, 0
	}
	switch {
	case m.price == nil && m.meter.tokens >= m.meter.maxTokens:
		return fmt.Errorf("%w, at %d tokens; raise it with --max-tokens, or give --price", ErrSpent, m.meter.maxTokens)
	case m.price != nil && *m.price != price{} && m.meter.dollars >= m.meter.maxDollars:
		return fmt.Errorf("%w, at $%g; raise it with --max-spend", ErrSpent, m.meter.maxDollars)
	}
	return nil
}

// Estimate says what some tokens would cost, and what the cap is.
func (m *Model) Estimate(t Tokens) string {
	text := fmt.Sprintf("about %d input and %d output tokens", t.Input, t.Output)
	switch cost := m.Cost(t); {
	case cost == nil:
		return fmt.Sprintf("%s, at an unknown price (give --price); it stops at %d tokens", text, m.meter.maxTokens)
	case m.price == nil:
		return fmt.Sprintf("%s, taken to be free on this machine; it stops at %d tokens", text, m.meter.maxTokens)
	default:
		return fmt.Sprintf("%s, or $%.2f; it stops at $%g", text, *cost, m.meter.maxDollars)
	}
}
