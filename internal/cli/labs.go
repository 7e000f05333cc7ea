package cli

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// labFlags are those of every command that builds labs.
type labFlags struct {
	campaign.Plan
	context string
}

func (f *labFlags) add(cmd *cobra.Command) {
	cmd.Flags().Uint64Var(&f.Seed, "seed", 0, "that varies each scenario's first run; later runs count on from it (default a random one)")
	f.addEngine(cmd)
}

func (f *labFlags) addEngine(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.Parallel, "parallel", 0, "labs at once (default 12 for each of the engine's cores, up to 64)")
	flags.BoolVar(&f.Consent.Faults, "authorize-live-faults", false, "allow creating containers and breaking them")
	flags.BoolVar(&f.Consent.Remediation, "authorize-remediation", false, "allow approving, rejecting and executing the agent's proposals in the labs")
	flags.BoolVar(&f.Consent.SharedHost, "allow-shared-host", false, "allow an engine that holds other containers")
	contextFlag(cmd, &f.context)
}

func imageFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "image", "", "use this image for every container, instead of the scenarios' own")
}

func contextFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "context", "", "the Docker context to use (default the engine that docker would use)")
}

func suiteFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringSliceVar(into, "suite", nil, "a suite, whose verdict then sets the exit status; repeat for several, and list them with: thymus scenario suites")
}

// choose loads what is named: suites, or scenarios, or with neither the default suite.
func choose(plan *campaign.Plan, suites, names []string) (err error) {
	switch {
	case len(names) > 0 && len(suites) > 0:
		return errors.New("name scenarios or give --suite, not both")
	case len(names) > 0:
		if plan.Scenarios, err = scenario.Load(names...); err != nil {
			return fmt.Errorf("%w\nNothing was started. Check scenario files with: thymus validate FILE", err)
		}
		return nil
	case len(suites) == 0:
		suites = []string{scenario.DefaultSuite}
	}
	plan.Suites, plan.Scenarios, err = scenario.LoadSuites(suites...)
	return err
}

func (f *labFlags) check(cmd *cobra.Command) error {
	f.drawSeed(cmd)
	return checkParallel(f.Parallel, campaign.MaxParallel)
}

func (f *labFlags) drawSeed(cmd *cobra.Command) {
	if !cmd.Flags().Changed("seed") {
		f.Seed = rand.Uint64N(1e12) // short enough to type, and for any reader of JSON
	}
}

func checkParallel(n, most int) error {
	if n < 0 || n > most {
		return fmt.Errorf("--parallel is %d; it must be from 1 to %d", n, most)
	}
	return nil
}

func (f *labFlags) connect(cmd *cobra.Command) (*docker.Engine, error) {
	signal.Ignore(syscall.SIGPIPE) // a reader that goes away must not leave labs behind
	engine, err := docker.Connect(cmd.Context(), f.context)
	if err == nil {
		cmd.PrintErrln("Engine:", plain.Line(engine.Info.String()))
	}
	return engine, err
}

// consent asks a person at a terminal for what the flags have not given, and fails unless the plan can then start.
func (f *labFlags) consent(cmd *cobra.Command, survey *campaign.Survey, runs int) error {
	if f.Rehearsal {
		return f.Check(survey)
	}
	if len(survey.Others) == 0 {
		cmd.PrintErrln("The engine holds no other container, so any change on it outside the labs will fail the campaign.")
	}
	consenting := f.Plan
	consenting.Consent.Faults, consenting.Consent.Remediation = true, f.Consent.Remediation || f.Decides()
	if consenting.Consent == f.Consent || !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return f.Check(survey)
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
		return f.Check(survey)
	}
}
