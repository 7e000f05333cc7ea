package llm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Options say where models are served and what they may spend, as the command line gives them.
type Options struct {
	BaseURLs []string // URL, or PROVIDER=URL
	Prices   []string // IN,OUT, or PROVIDER:MODEL=IN,OUT: the dollars for a million tokens

	MaxDollars float64       // for all the models that have a price
	MaxTokens  int           // for all the others
	Period     time.Duration // after which the caps start again, or 0 for never
}

// Open checks names of the form PROVIDER:MODEL, and sends nothing. The models share one cap.
func Open(names []string, o Options) ([]*Model, error) {
	if !(o.MaxDollars >= 0) || o.MaxTokens < 0 {
		return nil, errors.New("--max-spend and --max-tokens cannot be below 0")
	}
	var served, models []string
	for _, name := range names {
		provider, id := split(name)
		served, models = append(served, provider), append(models, provider+":"+id)
	}
	urls, errURLs := assign("base-url", "PROVIDER=URL", o.BaseURLs, served)
	prices, errPrices := assign("price", "PROVIDER:MODEL=IN,OUT", o.Prices, models)
	if err := errors.Join(errURLs, errPrices); err != nil {
		return nil, err
	}
	shared := &meter{period: o.Period, since: time.Now()}
	opened := make([]*Model, len(names))
	for i, name := range names {
		keyVariable := "THYMUS_API_KEY"
		if urls[served[i]].named {
			keyVariable = "THYMUS_" + strings.ToUpper(strings.ReplaceAll(served[i], "-", "_")) + "_API_KEY"
		}
		m, errOpen := open(name, urls[served[i]].value, keyVariable)
		given, errPrice := parsePrice(prices[models[i]].value)
		if err := cmp.Or(errOpen, errPrice); err != nil {
			return nil, err
		}
		m.Tariff = Tariff{Rates: given, Free: m.Local && m.key == "", Cap: Spend{o.MaxDollars, o.MaxTokens}}
		m.meter, opened[i] = shared, m
	}
	return opened, nil
}

type setting struct {
	value string
	named bool // the flag said whom it is for
}

var forWhom = regexp.MustCompile(`^\s*([\w.-]+(?::[^/=][^=]*)?)=(.*)$`)

// assign gives each value of a flag to the one that it names. It never guesses, since a wrong price or server is a wrong result.
func assign(flag, form string, values, candidates []string) (map[string]setting, error) {
	candidates = slices.Compact(slices.Sorted(slices.Values(candidates)))
	settings := map[string]setting{}
	for _, value := range values {
		var whom string
		match := forWhom.FindStringSubmatch(value)
		switch {
		case len(candidates) == 0:
			return nil, fmt.Errorf("--%s is for a model, and no --agent is PROVIDER:MODEL", flag)
		case match != nil:
			provider, id := split(match[1])
			whom, value = strings.TrimSuffix(provider+":"+id, ":"), match[2]
		case len(candidates) == 1:
			whom = candidates[0]
		}
		if !slices.Contains(candidates, whom) {
			return nil, fmt.Errorf("--%s must say which it is for, as %s: one of %s", flag, form, strings.Join(candidates, ", "))
		}
		if _, twice := settings[whom]; twice || strings.TrimSpace(value) == "" {
			return nil, fmt.Errorf("--%s must have one value for %s", flag, whom)
		}
		settings[whom] = setting{strings.TrimSpace(value), match != nil}
	}
	return settings, nil
}

func parsePrice(text string) (*Rates, error) {
	if text == "" {
		return nil, nil
	}
	first, second, _ := strings.Cut(text, ",")
	input, errInput := strconv.ParseFloat(strings.TrimSpace(first), 64)
	output, errOutput := strconv.ParseFloat(strings.TrimSpace(second), 64)
	if errInput != nil || errOutput != nil || !(min(input, output) >= 0) || math.IsInf(input+output, 0) {
		return nil, fmt.Errorf("--price is %q; give the dollars for a million input and output tokens, such as 0.25,2", text)
	}
	return &Rates{input, output}, nil
}
