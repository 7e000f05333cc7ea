package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
	"github.com/thymus-ops/thymus/internal/train/envs"
	"github.com/thymus-ops/thymus/internal/train/recording"
	"github.com/thymus-ops/thymus/internal/userfile"
)

type recordFlags struct {
	selection
	agent, actions string
	seed           uint64
}

func recordCommand() *cobra.Command {
	var f recordFlags
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Play one episode, and print its recording",
		Example: `  thymus record --level 2 --seed 7 > episode.jsonl
  thymus record --level 2 --seed 7 --actions rollout.json > episode.jsonl`,
		Args: noArguments,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.IntVar(&f.level, "level", 0, "1 to 4 (default the lowest that can be played)")
	flags.Uint64Var(&f.seed, "seed", 0, "of the episode")
	flags.StringSliceVar(&f.families, "family", nil, "a family of episodes (default standard)")
	flags.StringVar(&f.agent, "agent", "expert", "who plays")
	flags.StringVar(&f.actions, "actions", "", "play this JSON list of actions instead, as a reset would")
	flags.StringArrayVar(&f.worlds, "world", nil, "play your own company from this YAML file")
	cmd.MarkFlagsMutuallyExclusive("agent", "actions")
	return cmd
}

func (f *recordFlags) run(cmd *cobra.Command, _ []string) error {
	config, err := f.config(cmd)
	if err != nil {
		return err
	}
	config.Seed = f.seed
	e, err := immunoorg.New(config)
	if err != nil {
		return err
	}
	play, player, err := f.player(e)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	r, err := recording.Start(out, e, player)
	if err == nil {
		err = play(e, r)
	}
	if err != nil {
		return err
	}
	return errors.Join(r.Finish(), out.Flush())
}

func (f *recordFlags) player(fresh *immunoorg.Episode) (play func(*immunoorg.Episode, *recording.Recorder) error, name string, err error) {
	if f.actions == "" {
		agent, err := arena.FindAgent(f.agent)
		return func(_ *immunoorg.Episode, r *recording.Recorder) error { return r.Play(agent(0).Act) }, f.agent, err
	}
	data, err := userfile.Read(f.actions, 4)
	if err != nil {
		return nil, "", err
	}
	var entries []json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &entries); err != nil {
		return nil, "", fmt.Errorf("%s is not a JSON list of actions: %w", f.actions, err)
	}
	// A rehearsal finds a bad entry before anything is written.
	if err := envs.Advance(fresh.Fork(), entries); err != nil {
		return nil, "", fmt.Errorf("%s: %w", f.actions, err)
	}
	return func(e *immunoorg.Episode, r *recording.Recorder) error { return envs.Replay(e, entries, r.Step) }, "a list of actions", nil
}
