package cli

import (
	"bufio"
	"cmp"
	"encoding/json/v2"
	"errors"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/inorder"
	"github.com/thymus-ops/thymus/internal/train/dataset"
)

type datasetFlags struct {
	selection
	kind, split string
	episodes    int
	rules       bool
}

func datasetCommand() *cobra.Command {
	var f datasetFlags
	cmd := &cobra.Command{
		Use:   "dataset",
		Short: "Print episodes as chat JSON Lines, for supervised or preference training",
		Example: `  thymus dataset --level 1 > train.jsonl
  thymus dataset --kind preferences --split validation --episodes 200 > validation.jsonl`,
		Args: noArguments,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.kind, "kind", "expert", "expert, mixed (in quality) or preferences")
	flags.StringVar(&f.split, "split", "train", "play the first seeds of train, validation or test")
	flags.IntVar(&f.episodes, "episodes", 1000, "in all; the levels, families and worlds take turns")
	flags.IntVar(&f.level, "level", 0, "play this level only, 1 to 4 (default all)")
	flags.StringSliceVar(&f.families, "family", nil, "a family of episodes, or all; repeat for several (default standard)")
	flags.BoolVar(&f.rules, "rules", true, "start each conversation with the rules")
	worldFlag(cmd, &f.worlds)
	return cmd
}

func (f *datasetFlags) run(cmd *cobra.Command, _ []string) error {
	configs, errConfigs := f.configs(cmd)
	first, errSplit := heldOut(f.split, f.episodes)
	makeRow, err := dataset.FindMaker(f.kind)
	if err := errors.Join(err, errConfigs, errSplit, atLeast(1, "episodes", f.episodes)); err != nil {
		return err
	}
	out, rows := bufio.NewWriter(cmd.OutOrStdout()), 0
	type line struct {
		text []byte
		err  error
	}
	lines := inorder.Map(f.episodes, func(n int) (l line) {
		config := configs[n%len(configs)]
		config.Seed = first + uint64(n)
		var row *dataset.Row
		if row, l.err = makeRow(config, f.rules); row != nil {
			l.text, l.err = json.Marshal(row)
		}
		return l
	})
	for l := range lines {
		err := cmp.Or(l.err, cmd.Context().Err())
		if err == nil && l.text != nil {
			_, err = out.Write(append(l.text, '\n'))
			rows++
		}
		if err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	cmd.PrintErrf("Wrote %d rows, from %d episodes of the %s split.\n", rows, f.episodes, f.split)
	return nil
}
