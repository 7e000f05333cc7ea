package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

type qualifyFlags struct {
	campaign.Plan
	model                           llm.Options
	agent, repeat, require, context string
	asJSON                          bool
}

func qualifyCommand() *cobra.Command {
	var f qualifyFlags
	cmd := &cobra.Command{
		Use:   "qualify [FILE|DIR|ID]...",
		Short: "Run scenarios with real faults in Docker, and judge an agent",
		Long:  "Run scenarios with real faults in Docker, and judge an agent. With no arguments it runs the built-in scenarios.",
		Example: `  thymus qualify
  thymus qualify my-scenarios/ --repeat qualification --require passed --authorize-live-faults --authorize-remediation`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.agent, "agent", "rules", "who patrols: rules, or PROVIDER:MODEL")
	flags.IntVar(&f.ModelRuns, "model-runs", 0, "runs that may use the model at once (default 1 for a local one, else 4)")
	modelFlags(cmd, &f.model)
	flags.StringVar(&f.repeat, "repeat", "development", "development, nightly, qualification, or a number of runs for each scenario")
	flags.StringVar(&f.require, "require", "", "passed or qualified: what exit status 0 means (default qualified under --repeat qualification, else passed)")
	flags.IntVar(&f.Parallel, "parallel", 0, "labs at once (default 12 for each of the engine's cores, up to 64)")
	flags.StringVar(&f.Dir, "out", "", "the folder for records and reports (default a new one in thymus-runs)")
	flags.BoolVar(&f.Consent.Faults, "authorize-live-faults", false, "allow creating containers and breaking them")
	flags.BoolVar(&f.Consent.Remediation, "authorize-remediation", false, "allow approving, rejecting and executing the agent's proposals in the labs")
	flags.BoolVar(&f.Consent.SharedHost, "allow-shared-host", false, "allow an engine that holds other containers")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object")
	imageFlag(cmd, &f.ImageOverride)
	contextFlag(cmd, &f.context)
	return cmd
}

func imageFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "image", "", "use this image for every container, instead of the scenarios' own")
}

func contextFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "context", "", "the Docker context to use (default the engine that docker would use)")
}

func loadScenarios(names []string) ([]*scenario.Scenario, error) {
	if len(names) == 0 {
		return scenario.BuiltIn()
	}
	return scenario.Load(names...)
}

func (f *qualifyFlags) plan(args []string) (runs int, err error) {
	f.Repeat, f.Dir = campaign.Repeat(f.repeat), cmp.Or(f.Dir, newRunDir())
	if f.require == "" && f.Repeat == campaign.Qualification {
		f.require = "qualified"
	}
	if err := checkRequirement(cmp.Or(f.require, "passed")); err != nil {
		return 0, err
	}
	if f.Parallel < 0 || f.Parallel > campaign.MaxParallel {
		return 0, fmt.Errorf("--parallel is %d; it must be from 1 to %d", f.Parallel, campaign.MaxParallel)
	}
	if f.Agent, err = agent.Find(f.agent, f.model); err != nil {
		return 0, err
	}
	if err := atLeast(0, "model-runs", f.ModelRuns); err != nil {
		return 0, err
	}
	f.StopEarly = f.require == "qualified"
	if f.Scenarios, err = loadScenarios(args); err != nil {
		return 0, fmt.Errorf("%w\nNothing was started. Check scenario files with: thymus validate FILE", err)
	}
	return f.Runs()
}

func (f *qualifyFlags) run(cmd *cobra.Command, args []string) error {
	runs, err := f.plan(args)
	if err != nil {
		return err
	}
	printWarnings(cmd, f.Scenarios)
	signal.Ignore(syscall.SIGPIPE) // a reader that goes away must not leave labs behind
	engine, err := docker.Connect(cmd.Context(), f.context)
	if err != nil {
		return err
	}
	defer engine.Close()
	cmd.PrintErrln("Engine:", report.Plain(engine.Info.String()))
	survey, err := f.Survey(cmd.Context(), engine)
	if err != nil {
		return err
	}
	if model, ok := f.Agent.(agent.Model); ok {
		if err := f.prepareModel(cmd, model, runs); err != nil {
			return err
		}
	}
	if err := f.askConsent(cmd, survey, runs); err != nil {
		return err
	}

	progress := newProgress(cmd.ErrOrStderr(), runs, isTerminal(os.Stderr))
	summary, err := campaign.Run(cmd.Context(), engine, &f.Plan, survey, progress)
	if progress.erase(); err != nil {
		return err
	}
	if f.asJSON {
		err = printJSON(cmd.OutOrStdout(), summary)
	} else {
		err = printTable(cmd.OutOrStdout(), summary.Table())
	}
	if err == nil && (!summary.Passed() || f.require == "qualified" && !summary.Qualified()) {
		return errVerdict
	}
	return err
}

// askConsent asks a person at a terminal for what the flags have not given, unless something else is in the way.
func (f *qualifyFlags) askConsent(cmd *cobra.Command, survey *campaign.Survey, runs int) error {
	consenting := f.Plan
	consenting.Consent.Faults, consenting.Consent.Remediation = true, f.Consent.Remediation || f.Decides()
	if consenting.Consent == f.Consent || !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return nil
	}
	if err := consenting.Check(survey); err != nil {
		return err
	}
	question := fmt.Sprintf("This creates %d throwaway labs on that engine, and breaks their containers", runs)
	if f.Decides() {
		question += ".\nIt also decides on the agent's proposals there, and carries out those that it approves"
	}
	cmd.PrintErr(question + ". Go on? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			f.Consent = consenting.Consent
		}
		return nil
	}
}
