package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/plain"
)

// modelFlags are those of the commands that can use language models.
type modelFlags struct {
	llm.Options
	atOnce int
}

func (f *modelFlags) addServers(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.BaseURLs, "base-url", nil, "an OpenAI-compatible server, such as http://127.0.0.1:8080/v1, with any key in $THYMUS_API_KEY; for several, repeat as PROVIDER=URL")
	flags.StringArrayVar(&f.Prices, "price", nil, "dollars for a million input and output tokens, such as 0.25,2; for several models, repeat as PROVIDER:MODEL=IN,OUT")
}

func (f *modelFlags) add(cmd *cobra.Command, what string) {
	f.addServers(cmd)
	flags := cmd.Flags()
	flags.Float64Var(&f.MaxDollars, "max-spend", llm.DefaultMaxDollars, "stop at this many dollars, over the models that have a --price")
	flags.IntVar(&f.MaxTokens, "max-tokens", llm.DefaultMaxTokens, "stop at this many tokens, over the models that have no --price")
	flags.IntVar(&f.atOnce, "model-runs", 0, what+" that may use a model at once (default 1 for one on this machine, else 4)")
}

// open returns models by the names that they were given.
func (f *modelFlags) open(cmd *cobra.Command, names []string) (map[string]*llm.Model, error) {
	models, err := llm.Open(names, f.Options)
	if err = cmp.Or(err, atLeast(0, "model-runs", f.atOnce)); err != nil {
		return nil, err
	}
	byName := map[string]*llm.Model{}
	for i, m := range models {
		if err := checkBounded(cmd, m.Name, m.Tariff); err != nil {
			return nil, err
		}
		byName[names[i]] = m
	}
	return byName, nil
}

func (f *modelFlags) limit(local bool) int {
	if local {
		return cmp.Or(f.atOnce, 1)
	}
	return cmp.Or(f.atOnce, 4)
}

func checkBounded(cmd *cobra.Command, model string, tariff llm.Tariff) error {
	if cmd.Flags().Changed("max-spend") && !cmd.Flags().Changed("max-tokens") && tariff.Cost(llm.Tokens{}) == nil {
		return fmt.Errorf("--max-spend cannot bound %s, whose price is unknown; give --price, or --max-tokens", model)
	}
	return nil
}

func printEstimate(cmd *cobra.Command, model string, tariff llm.Tariff, use llm.Tokens) {
	cmd.PrintErrln(plain.Line(fmt.Sprintf("Model: %s, %s", model, tariff.Estimate(use))))
}
