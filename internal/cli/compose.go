package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/compose"
	"github.com/thymus-ops/thymus/internal/qualify/proof"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

type composeFlags struct {
	labFlags
	compose.Options
	out      string
	unproven bool
}

func fromComposeCommand() *cobra.Command {
	var f composeFlags
	cmd := &cobra.Command{
		Use:     "from-compose FILE [OVERRIDE]...",
		Short:   "Write scenarios for each service and dependency of a Compose project, and prove them on a disposable copy",
		Example: "  thymus scenario from-compose compose.yaml --copy nginx.conf --allow-shared-host",
		RunE:    f.run,
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.Lookup("parallel").Usage = "copies at once (default 2 for each of the engine's cores)"
	flags.StringVar(&f.out, "out", "thymus-scenarios", "the folder for the scenarios")
	flags.StringArrayVar(&f.Copy, "copy", nil, "a mounted file or folder of configuration, whose text the scenarios may hold; repeat for several")
	flags.StringArrayVar(&f.EnvFiles, "env-file", nil, "read variables from this file (default the .env beside FILE)")
	flags.StringSliceVar(&f.Profiles, "profile", nil, "also take the services of this profile")
	flags.StringSliceVar(&f.Without, "without", nil, "leave this service out")
	flags.StringSliceVar(&f.Secret, "secret", nil, "replace this variable's value, though it does not look secret")
	flags.StringSliceVar(&f.Keep, "keep", nil, "keep this variable's value, though it looks secret")
	flags.BoolVar(&f.unproven, "unproven", false, "write every scenario without running it, to edit and prove later; it needs no Docker")
	return cmd
}

func (f *composeFlags) run(cmd *cobra.Command, files []string) (err error) {
	if len(files) == 0 {
		return errors.New("name a Compose file")
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	var engine *docker.Engine
	if f.Files = files; !f.unproven {
		if engine, err = f.connect(cmd); err != nil {
			return err
		}
		defer engine.Close()
		f.HealthTestOf = func(ctx context.Context, image string) ([]string, error) {
			test, err := engine.HealthTestOf(ctx, image)
			if docker.IsNotFound(err) {
				err = fmt.Errorf("the image %s is not on the engine; run: docker compose pull, and: docker compose build", image)
			}
			return test, err
		}
	}
	drafts, err := f.draft(cmd)
	if err != nil {
		return err
	}
	reasons := map[string]string{}
	if !f.unproven {
		if reasons, err = f.proveDrafts(cmd, engine, drafts); err != nil {
			return err
		}
	}
	return f.write(cmd, drafts, reasons)
}

func (f *composeFlags) pathOf(d compose.Draft) string { return filepath.Join(f.out, d.ID+".yaml") }

func (f *composeFlags) draft(cmd *cobra.Command) ([]compose.Draft, error) {
	stack, err := compose.Read(cmd.Context(), f.Options)
	if err != nil {
		return nil, err
	}
	notes := "The copy has one network of its own, which reaches nothing else, and runs each healthcheck every 2 s.\n"
	for _, note := range stack.Notes {
		notes += "- " + plain.Line(note) + "\n"
	}
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), notes); err != nil {
		return nil, err
	}
	drafts, err := stack.Drafts()
	for _, d := range drafts {
		if _, err := os.Lstat(f.pathOf(d)); err == nil {
			return nil, fmt.Errorf("%s is there already; remove it, or choose another folder with --out", f.pathOf(d))
		}
	}
	return drafts, err
}

// proveDrafts returns why each that is not proven is not. The control goes first, since no other can work if it does not.
func (f *composeFlags) proveDrafts(cmd *cobra.Command, engine *docker.Engine, drafts []compose.Draft) (map[string]string, error) {
	var all []*scenario.Scenario
	for _, d := range drafts {
		all = append(all, d.Scenario)
	}
	if f.Scenarios = all; f.Parallel == 0 {
		f.Parallel = 2 * max(1, engine.Info.CPUs) // a real stack is heavy, and the original may be on this engine
	}
	survey, err := f.readyToProve(cmd, engine)
	reasons, dir := map[string]string{}, f.Dir
	for _, stage := range []struct {
		name      string
		scenarios []*scenario.Scenario
	}{{"healthy", all[:1]}, {"faults", all[1:]}} {
		var results []proof.Result
		if f.Scenarios, f.Dir = stage.scenarios, filepath.Join(dir, stage.name); err == nil {
			results, err = f.prove(cmd, engine, survey)
		}
		for _, r := range results {
			reasons[r.ID] = r.Reason
		}
		if reason := reasons[all[0].ID]; err == nil && reason != "" {
			err = fmt.Errorf("the copy does not become healthy, so nothing was written. %s\nIt may need something that was left out or replaced, as listed above; see --copy and --keep. Records: %s", reason, dir)
		}
	}
	return reasons, err
}

func (f *composeFlags) write(cmd *cobra.Command, drafts []compose.Draft, reasons map[string]string) error {
	if err := os.MkdirAll(f.out, 0o755); err != nil {
		return err
	}
	table, written := "SCENARIO\tWRITTEN\n", 0
	for _, d := range drafts {
		answer := "no: " + plain.Line(reasons[d.ID])
		if reasons[d.ID] == "" {
			if err := scenario.WriteNew(f.pathOf(d), d.File); err != nil {
				return err
			}
			answer, written = "yes", written+1
		}
		table += d.ID + "\t" + answer + "\n"
	}
	next := "thymus qualify"
	if f.unproven {
		next = "thymus scenario prove"
	}
	err := printTable(cmd.OutOrStdout(), fmt.Sprintf("%s\n%d of %d were written. Next, run: %s %s\n", table, written, len(drafts), next, plain.Line(f.out)))
	if err == nil && written < 2 {
		return errVerdict
	}
	return err
}
