package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

type qualifyFlags struct {
	labFlags
	agents                  agentFlags
	suites                  []string
	repeat, require, resume string
	asJSON, rehearse        bool
}

func qualifyCommand() *cobra.Command {
	var f qualifyFlags
	cmd := &cobra.Command{
		Use:   "qualify [FILE|DIR|ID]...",
		Short: "Run scenarios with real faults in Docker, and judge an agent",
		Long:  "Run scenarios with real faults in Docker, and judge an agent. With no arguments it runs the suite " + scenario.DefaultSuite + ".",
		Example: `  thymus qualify
  thymus qualify --rehearse --suite all
  thymus qualify --suite restart --repeat qualification
  thymus qualify --suite all --agent ollama:MODEL --agent 'exec:python3 agent.py' --repeat 5
  thymus qualify my-scenarios/ --repeat qualification --require passed --authorize-live-faults --authorize-remediation`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	f.add(cmd)
	f.agents.add(cmd, "runs")
	showEnvFlag(cmd, &f.ShownEnv)
	flags.StringVar(&f.resume, "resume", "", "count the runs in this folder, and make only those that are missing")
	flags.StringVar(&f.repeat, "repeat", "development", "development, nightly, qualification, or a number of runs for each scenario")
	flags.StringVar(&f.require, "require", "", "passed or qualified: what exit status 0 means (default qualified under --repeat qualification, else passed)")
	flags.StringVar(&f.Dir, "out", "", "the folder for records and reports (default a new one in thymus-runs)")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object")
	flags.BoolVar(&f.rehearse, "rehearse", false, "play recordings of the built-in scenarios, with no Docker; it is quick, and never qualifies")
	imageFlag(cmd, &f.ImageOverride)
	cmd.MarkFlagsMutuallyExclusive("rehearse", "image")
	suiteFlag(cmd, &f.suites)
	return cmd
}

func (f *qualifyFlags) plan(cmd *cobra.Command, args []string) (runsEach int, err error) {
	if f.Resume = cmd.Flags().Changed("resume"); f.Resume && (f.resume == "" || f.Dir != "" && filepath.Clean(f.Dir) != filepath.Clean(f.resume)) {
		return 0, errors.New("--resume must name the campaign's folder, and --out no other")
	}
	f.Repeat, f.Dir = campaign.Repeat(f.repeat), cmp.Or(f.resume, f.Dir, newRunDir())
	switch {
	case f.rehearse && f.require == "qualified":
		return 0, errors.New("a rehearsal never qualifies; leave out --rehearse or --require")
	case f.rehearse && f.agents.has("image:"):
		return 0, errors.New("a rehearsal has no Docker to run an image in; give the agent as exec:COMMAND")
	case !f.rehearse && f.require == "" && f.Repeat == campaign.Qualification:
		f.require = "qualified"
	}
	if err := checkRequirement(cmp.Or(f.require, "passed")); err != nil {
		return 0, err
	}
	if err := f.check(cmd); err != nil {
		return 0, err
	}
	if f.Entrants, err = f.agents.entrants(cmd); err != nil {
		return 0, err
	}
	if err := choose(&f.Plan, f.suites, args); err != nil {
		return 0, err
	}
	f.StopEarly = f.require == "qualified" && len(f.Suites) == 0
	return f.RunsEach()
}

func (f *qualifyFlags) run(cmd *cobra.Command, args []string) error {
	runs, err := f.plan(cmd, args)
	if err != nil {
		return err
	}
	printWarnings(cmd, f.Scenarios)
	perform := f.live
	if f.rehearse {
		perform = f.rehearsal
	}
	progress := newProgress(cmd.ErrOrStderr(), len(f.Entrants) > 1, isTerminal(os.Stderr))
	summary, err := perform(cmd, runs, progress)
	if progress.erase(); err != nil {
		return err
	}
	table := report.ByScenario(summary) + fmt.Sprintf("\nIt took %.0f s. Report: %s\n", summary.Seconds, plain.Line(filepath.Join(f.Dir, report.PageFile)))
	return cmp.Or(printSummary(cmd, summary, f.asJSON, table), meets(summary, f.require))
}

func (f *qualifyFlags) live(cmd *cobra.Command, runs int, progress *progress) (*pool.Summary, error) {
	engine, err := f.connect(cmd)
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	survey, err := f.Survey(cmd.Context(), engine)
	if err != nil {
		return nil, err
	}
	if err := f.agents.introduce(cmd, engine, f.Entrants, runs); err != nil {
		return nil, err
	}
	// Nothing is spent on a campaign that cannot start.
	if err := f.consent(cmd, survey, runs*len(f.Entrants)); err != nil {
		return nil, err
	}
	if err := f.agents.preflight(cmd); err != nil {
		return nil, err
	}
	return campaign.Run(cmd.Context(), engine, &f.Plan, survey, progress)
}

func (f *qualifyFlags) rehearsal(cmd *cobra.Command, runs int, progress *progress) (*pool.Summary, error) {
	cmd.PrintErrln("This is a rehearsal, on recordings of Docker. It cannot qualify an agent.")
	if err := f.agents.introduce(cmd, nil, f.Entrants, runs); err != nil {
		return nil, err
	}
	if err := f.agents.preflight(cmd); err != nil {
		return nil, err
	}
	return campaign.Rehearse(cmd.Context(), &f.Plan, progress)
}
