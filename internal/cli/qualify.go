package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

type qualifyFlags struct {
	campaign.Plan
	agents                           agentFlags
	repeat, require, resume, context string
	asJSON                           bool
}

func qualifyCommand() *cobra.Command {
	var f qualifyFlags
	cmd := &cobra.Command{
		Use:   "qualify [FILE|DIR|ID]...",
		Short: "Run scenarios with real faults in Docker, and judge an agent",
		Long:  "Run scenarios with real faults in Docker, and judge an agent. With no arguments it runs the built-in scenarios.",
		Example: `  thymus qualify
  thymus qualify --agent ollama:MODEL --agent 'exec:python3 agent.py' --repeat 5
  thymus qualify my-scenarios/ --repeat qualification --require passed --authorize-live-faults --authorize-remediation`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.agents.add(cmd)
	flags.StringSliceVar(&f.ShownEnv, "show-env", nil, "let agents read the values of these variables of the lab's containers; secrets are still masked")
	flags.StringVar(&f.resume, "resume", "", "count the runs in this folder, and make only those that are missing")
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

func (f *qualifyFlags) plan(cmd *cobra.Command, args []string) (runsEach int, err error) {
	if f.Resume = cmd.Flags().Changed("resume"); f.Resume && (f.resume == "" || f.Dir != "" && filepath.Clean(f.Dir) != filepath.Clean(f.resume)) {
		return 0, errors.New("--resume must name the campaign's folder, and --out no other")
	}
	f.Repeat, f.Dir = campaign.Repeat(f.repeat), cmp.Or(f.resume, f.Dir, newRunDir())
	if f.require == "" && f.Repeat == campaign.Qualification {
		f.require = "qualified"
	}
	if err := checkRequirement(cmp.Or(f.require, "passed")); err != nil {
		return 0, err
	}
	if f.Parallel < 0 || f.Parallel > campaign.MaxParallel {
		return 0, fmt.Errorf("--parallel is %d; it must be from 1 to %d", f.Parallel, campaign.MaxParallel)
	}
	if f.Entrants, err = f.agents.entrants(cmd); err != nil {
		return 0, err
	}
	f.StopEarly = f.require == "qualified"
	if f.Scenarios, err = loadScenarios(args); err != nil {
		return 0, fmt.Errorf("%w\nNothing was started. Check scenario files with: thymus validate FILE", err)
	}
	return f.RunsEach()
}

func (f *qualifyFlags) run(cmd *cobra.Command, args []string) error {
	runs, err := f.plan(cmd, args)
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
	if err := f.agents.introduce(cmd, engine, f.Entrants, runs); err != nil {
		return err
	}
	if err := f.askConsent(cmd, survey, runs*len(f.Entrants)); err != nil {
		return err
	}
	// Nothing is spent on a campaign that cannot start.
	if err := f.Check(survey); err != nil {
		return err
	}
	if err := f.agents.preflight(cmd); err != nil {
		return err
	}

	progress := newProgress(cmd.ErrOrStderr(), len(f.Entrants) > 1, isTerminal(os.Stderr))
	summary, err := campaign.Run(cmd.Context(), engine, &f.Plan, survey, progress)
	if progress.erase(); err != nil {
		return err
	}
	table := report.ByScenario(summary) + fmt.Sprintf("\nIt took %.0f s. Report: %s\n", summary.Seconds, report.Plain(filepath.Join(f.Dir, report.PageFile)))
	return cmp.Or(printSummary(cmd, summary, f.asJSON, table), meets(summary, f.require))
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
