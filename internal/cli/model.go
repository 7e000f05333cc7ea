package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/report"
)

func modelFlags(cmd *cobra.Command, o *llm.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.BaseURL, "base-url", "", "an OpenAI-compatible server, such as http://127.0.0.1:8080/v1; its key is $THYMUS_API_KEY")
	flags.Float64SliceVar(&o.Price, "price", nil, "dollars for a million input and output tokens, such as 0.25,2 (default unknown, or 0 on this machine)")
	flags.Float64Var(&o.MaxDollars, "max-spend", llm.DefaultMaxDollars, "stop at this many dollars")
	flags.IntVar(&o.MaxTokens, "max-tokens", llm.DefaultMaxTokens, "stop at this many tokens, where the price is unknown")
}

// typicalRun is a little over what a run of the built-in remediation scenarios uses.
var typicalRun = llm.Tokens{Input: 1500, Output: 400}

func (f *qualifyFlags) prepareModel(cmd *cobra.Command, model agent.Model, runs int) error {
	if model.Local {
		f.ModelRuns = cmp.Or(f.ModelRuns, 1)
	}
	f.ModelRuns = cmp.Or(f.ModelRuns, 4)
	cmd.PrintErrln(report.Plain(fmt.Sprintf("Model: %s, %s", model.Name, model.Estimate(llm.Tokens{Input: runs * typicalRun.Input, Output: runs * typicalRun.Output}))))
	ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Minute)
	defer cancel()
	if err := model.Preflight(ctx); err != nil {
		return fmt.Errorf("the preflight of %s failed, and nothing was started: %w", model.Name, err)
	}
	return nil
}
