package llm

import "fmt"

// Rates are the dollars for a million tokens.
type Rates struct{ Input, Output float64 }

func (r Rates) of(t Tokens) float64 {
	return (float64(t.Input)*r.Input + float64(t.Output)*r.Output) / 1e6
}

// A Spend is in dollars for the models that have rates, and in tokens for the others.
type Spend struct {
	Dollars float64
	Tokens  int
}

// A Tariff is what a model costs, and where its spending stops.
type Tariff struct {
	Rates *Rates // as the user gave them, or nil
	Free  bool   // it is served on this machine, and wants no key, as a gateway would
	Cap   Spend
}

// Cost returns the dollars that tokens cost, or nil if that is unknown.
func (f Tariff) Cost(t Tokens) *float64 {
	switch {
	case f.Rates != nil:
		return new(f.Rates.of(t))
	case f.Free:
		return new(0.0)
	}
	return nil
}

// Price returns the rates as --price takes them, or nothing.
func (f Tariff) Price() string {
	if f.Rates == nil {
		return ""
	}
	return fmt.Sprintf("%g,%g", f.Rates.Input, f.Rates.Output)
}

// Check returns an ErrSpent if the cap is reached.
func (f Tariff) Check(spent Spend) error {
	switch {
	case f.Rates == nil && spent.Tokens >= f.Cap.Tokens:
		return fmt.Errorf("%w, at %d tokens; raise it with --max-tokens, or give --price", ErrSpent, f.Cap.Tokens)
	case f.Rates != nil && *f.Rates != Rates{} && spent.Dollars >= f.Cap.Dollars:
		return fmt.Errorf("%w, at $%g; raise it with --max-spend", ErrSpent, f.Cap.Dollars)
	}
	return nil
}

// Estimate says what some tokens would cost, and what the cap is.
func (f Tariff) Estimate(t Tokens) string {
	text := fmt.Sprintf("about %d input and %d output tokens", t.Input, t.Output)
	switch cost := f.Cost(t); {
	case cost == nil:
		return fmt.Sprintf("%s, at an unknown price (give --price); it stops at %d tokens", text, f.Cap.Tokens)
	case f.Rates == nil:
		return fmt.Sprintf("%s, taken to be free on this machine; it stops at %d tokens", text, f.Cap.Tokens)
	default:
		return fmt.Sprintf("%s, or $%.2f; it stops at $%g", text, *cost, f.Cap.Dollars)
	}
}
