package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
	"github.com/thymus-ops/thymus/internal/train/evolve"
	"github.com/thymus-ops/thymus/internal/train/worlds"
)

type evolveFlags struct {
	evolve.Evolution
	world, dir string
	level      int
	asJSON     bool
}

func evolveCommand() *cobra.Command {
	var f evolveFlags
	cmd := &cobra.Command{
		Use:   "evolve",
		Short: "Search for the reorganisations that help a simulated company most",
		Example: `  thymus evolve --world company.yaml --out hard
  thymus serve --world hard`,
		Args: noArguments,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.world, "world", "", "the company's YAML file (default the company that --seed draws)")
	flags.IntVar(&f.level, "level", 0, "1 to 4 (default the world's, or 4)")
	flags.IntVar(&f.Generations, "generations", 30, "of both sides")
	flags.IntVar(&f.MaxChanges, "changes", 3, "the most reorganisations to make")
	flags.IntVar(&f.Episodes, "sample", 400, "training episodes for each org chart in a generation")
	flags.IntVar(&f.Judged, "episodes", 4000, "test seeds for each reported figure")
	flags.Uint64Var(&f.Seed, "seed", 0, "the search's luck")
	flags.StringVar(&f.dir, "out", "", "a new or empty folder for the hardest worlds (default a new one in thymus-runs)")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object")
	return cmd
}

func (f *evolveFlags) prepare() error {
	_, err := heldOut("test", f.Judged)
	err = errors.Join(err, atLeast(1, "generations", f.Generations), atLeast(1, "changes", f.MaxChanges), atLeast(8, "sample", f.Episodes), atLeast(2, "episodes", f.Judged))
	if err != nil {
		return err
	}
	f.dir = cmp.Or(f.dir, newRunDir())
	if entries, _ := os.ReadDir(f.dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; choose another folder with --out", f.dir)
	}
	config := immunoorg.Config{Level: cmp.Or(f.level, immunoorg.Levels), Seed: f.Seed}
	if f.world == "" {
		f.Company, err = drawCompany(config)
		return err
	}
	if info, err := os.Stat(f.world); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder, and evolve works on one company; name its file", f.world)
	}
	company, world, err := worlds.ReadFile(f.world)
	if err != nil {
		return err
	}
	config.World, config.Level = world, cmp.Or(f.level, world.Level(), immunoorg.Levels)
	f.Company = *company
	f.Company.Level = config.Level
	return config.Check()
}

func (f *evolveFlags) run(cmd *cobra.Command, _ []string) error {
	if err := f.prepare(); err != nil {
		return err
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return fmt.Errorf("%w; choose another folder with --out", err)
	}
	cmd.PrintErrf("Playing about %d episodes of %s\n", f.Effort(), f.Company.Name)
	report, err := f.Run(cmd.Context(), func(g evolve.Generation) {
		cmd.PrintErrf("[%d/%d] the best org chart gains %+.3f; the best attacker leaves %.3f\n", g.Number, f.Generations, g.Gain, g.Hardest)
	})
	if err != nil {
		return err
	}
	for i := range report.Hardest {
		w := &report.Hardest[i]
		w.File = filepath.Join(f.dir, w.Company.Name+".yaml")
		data, err := worlds.Format(&w.Company)
		if err == nil {
			err = os.WriteFile(w.File, data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	if f.asJSON {
		return printJSON(cmd.OutOrStdout(), report)
	}
	return printTable(cmd.OutOrStdout(), evolveTable(report))
}

func evolveTable(r *evolve.Report) string {
	var out strings.Builder
	signed := func(i stats.Interval) string { return fmt.Sprintf("%+.3f (%+.3f to %+.3f)", i.Mean, i.Low, i.High) }
	fmt.Fprintf(&out, "%s\tORDINARY ATTACKERS\tEVOLVED ATTACKERS\n", where(r.World, r.Level, ""))
	fmt.Fprintf(&out, "reward today\t%s\t%s\n", plusMinus(r.Today.Ordinary, 3), plusMinus(r.Today.Evolved, 3))
	for i, c := range r.Changes {
		fmt.Fprintf(&out, "%d. %s\t%s\t%s\n", i+1, c.Description, signed(c.Gain.Ordinary), signed(c.Gain.Evolved))
	}
	if len(r.Changes) == 0 {
		out.WriteString("\nNo change clearly helped.\n")
	} else {
		fmt.Fprintf(&out, "all together\t%s\t%s\n", signed(r.Together.Ordinary), signed(r.Together.Evolved))
		fmt.Fprintf(&out, "\nMake them in that order; each gain is what that change adds to the others.\nThey were chosen against those evolved attackers. Once attackers adapt to them, they gain %s together.\n", signed(r.Adapted))
	}
	out.WriteString("\nHARDEST WORLDS\tEXPERT'S REWARD\n")
	for _, w := range r.Hardest {
		fmt.Fprintf(&out, "%s\t%s\n", w.File, plusMinus(w.Expert, 3))
	}
	fmt.Fprintf(&out, "\nMeans of %d test seeds that the search never saw, with 95%% confidence intervals.\n%s\n", r.Episodes, r.Caveat)
	return out.String()
}
