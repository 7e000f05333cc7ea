package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/fleet"
	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

type qualifyFlags struct {
	labFlags
	agents                  agentFlags
	fleet                   fleetFlags
	suites                  []string
	repeat, require, resume string
	asJSON                  bool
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
  thymus qualify --suite all --repeat 30 --temporal 127.0.0.1:7233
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
	flags.BoolVar(&f.Rehearsal, "rehearse", false, "play recordings of the built-in scenarios, with no Docker; it is quick, and never qualifies")
	imageFlag(cmd, &f.ImageOverride)
	cmd.MarkFlagsMutuallyExclusive("rehearse", "image")
	suiteFlag(cmd, &f.suites)
	f.fleet.add(cmd)
	return cmd
}

func (f *qualifyFlags) plan(cmd *cobra.Command, args []string) (runsEach int, err error) {
	if f.Resume = cmd.Flags().Changed("resume"); f.Resume && (f.resume == "" || f.Dir != "" && filepath.Clean(f.Dir) != filepath.Clean(f.resume)) {
		return 0, errors.New("--resume must name the campaign's folder, and --out no other")
	}
	f.Repeat, f.Dir = campaign.Repeat(f.repeat), cmp.Or(f.resume, f.Dir, newRunDir())
	switch {
	case f.Rehearsal && f.require == "qualified":
		return 0, errors.New("a rehearsal never qualifies; leave out --rehearse or --require")
	case !f.Rehearsal && f.require == "" && f.Repeat == campaign.Qualification:
		f.require = "qualified"
	}
	if err := checkRequirement(cmp.Or(f.require, "passed")); err != nil {
		return 0, err
	}
	if err := fleet.CheckCollected(f.Dir); err != nil {
		return 0, err
	}
	f.drawSeed(cmd)
	if err := choose(&f.Plan, f.suites, args); err != nil {
		return 0, err
	}
	printWarnings(cmd, f.Scenarios)
	if f.Rehearsal {
		cmd.PrintErrln("This is a rehearsal, on recordings of Docker. It cannot qualify an agent.")
	}
	f.StopEarly = f.require == "qualified" && len(f.Suites) == 0
	return f.RunsEach()
}

func (f *qualifyFlags) run(cmd *cobra.Command, args []string) error {
	onFleet, err := f.fleet.check(cmd, args, &f.agents.models)
	if err != nil {
		return err
	}
	perform := f.here
	if onFleet {
		perform = f.onFleet
	}
	progress := newProgress(cmd.ErrOrStderr(), len(f.agents.names) > 1, isTerminal(os.Stderr))
	summary, err := perform(cmd, args, progress)
	if progress.erase(); err != nil {
		return f.fleet.explain(cmd, err)
	}
	table := report.ByScenario(summary) + fmt.Sprintf("\nIt took %.0f s. Report: %s\n", summary.Seconds, plain.Line(filepath.Join(summary.Dir, report.PageFile)))
	return cmp.Or(printSummary(cmd, summary, f.asJSON, table), meets(summary, f.require))
}

func (f *qualifyFlags) here(cmd *cobra.Command, args []string, progress *progress) (_ *pool.Summary, err error) {
	f.Entrants, err = f.agents.entrants(cmd)
	if err = cmp.Or(checkParallel(f.Parallel, campaign.MaxParallel), err); err != nil {
		return nil, err
	}
	runs, err := f.plan(cmd, args)
	if err != nil {
		return nil, err
	}
	var engine *docker.Engine
	if !f.Rehearsal {
		if engine, err = f.connect(cmd); err != nil {
			return nil, err
		}
		defer engine.Close()
	}
	survey, err := f.Survey(cmd.Context(), engine)
	if err == nil {
		err = f.Locate(cmd.Context(), engine)
	}
	if err != nil {
		return nil, err
	}
	introduce(cmd, f.Entrants, runs)
	// Nothing is spent on a campaign that cannot start.
	if err := f.consent(cmd, survey, runs*len(f.Entrants)); err != nil {
		return nil, err
	}
	if err := f.Preflight(cmd.Context()); err != nil {
		return nil, err
	}
	return campaign.Run(cmd.Context(), engine, &f.Plan, survey, progress)
}

func (f *qualifyFlags) onFleet(cmd *cobra.Command, args []string, progress *progress) (_ *pool.Summary, err error) {
	var runs int
	if f.fleet.id == "" {
		runs, err = f.plan(cmd, args)
	}
	if err = cmp.Or(err, checkParallel(f.Parallel, fleet.MaxParallel)); err != nil {
		return nil, err
	}
	workers, err := f.fleet.join(cmd, progress.Say)
	if err != nil {
		return nil, err
	}
	defer workers.Close()
	var q *fleet.Qualifying
	if f.fleet.id == "" {
		options := f.fleet.options(cmd, f.agents.names, &f.agents.models, progress.Say, func(h fleet.Hire) llm.Tokens { return typicalUse(h.Identity, runs) })
		options.Parallel = f.Parallel
		q, err = workers.Qualify(cmd.Context(), f.Plan, f.require, options, progress)
	} else {
		q, err = workers.AttachQualifying(cmd.Context(), f.fleet.id, f.Dir, progress)
	}
	if err != nil {
		return nil, err
	}
	f.require, progress.namesAgents = q.Require, len(q.Agents) > 1
	return q.Collect(cmd.Context(), progress.live)
}
