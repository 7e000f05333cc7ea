package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/train/recording"
)

// A viewer shows one frame of a recording at a time.
type viewer struct {
	header recording.Header
	frames []recording.Frame
	truth  bool
}

func replayCommand() *cobra.Command {
	var v viewer
	var step int
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Step through a recorded episode",
		Long:  "Step through a recorded episode. Outside a terminal it prints every step.",
		Args:  oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := v.open(args[0]); err != nil {
				return err
			}
			first, last := 0, len(v.frames)-1
			switch {
			case step < 0 || step > last:
				return fmt.Errorf("--step is %d; this recording has 0 to %d", step, last)
			case isTerminal(os.Stdin) && isTerminal(os.Stdout):
				return v.browse(cmd.OutOrStdout(), step)
			case cmd.Flags().Changed("step"):
				first, last = step, step
			}
			for n := first; n <= last; n++ {
				if _, err := fmt.Fprintln(cmd.OutOrStdout(), v.page(n)); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&step, "step", 0, "start at this step; outside a terminal, print only it")
	cmd.Flags().BoolVar(&v.truth, "truth", false, "show what was hidden from the player")
	return cmd
}

func (v *viewer) open(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	v.header, err = recording.Read(file, func(f recording.Frame) {
		f.Observation = nil // it is most of the file, and the text says what matters
		v.frames = append(v.frames, f)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (v *viewer) page(n int) string {
	var out strings.Builder
	h, f := &v.header, &v.frames[n]
	fmt.Fprintf(&out, "== Step %d of %d: %s on %s, seed %d, rules version %d\n", n, len(v.frames)-1, h.Player, where(h.World, h.Level, h.Family), h.Seed, h.RulesVersion)
	if f.Sent != nil {
		fmt.Fprintf(&out, "Sent: %.1000s\n", f.Sent)
	} else if f.Action != nil {
		fmt.Fprintf(&out, "Action: %s\n", f.Action)
	}
	if f.Reasoning != "" {
		fmt.Fprintf(&out, "Reasoning: %.1000q\n", f.Reasoning)
	}
	t := f.Tracks
	fmt.Fprintf(&out, "Reward: %.4f, and %.4f so far\n\n%s", f.Reward, t.Uptime+t.ThreatNeutralization+t.BureaucracyEfficiency+t.CodeQuality+t.PipelineIntegrity, f.Text)
	if m := f.Metrics; m != nil {
		fmt.Fprintf(&out, "Ending: %s. Contained %.2f, time to contain %.1f, org efficiency %.2f.\n", f.Ending, m.ThreatsContainedRatio, m.TimeToContainment, m.OrgEfficiency)
	}
	if v.truth {
		fmt.Fprintf(&out, "\nHidden: the directive is %s, and %d of the hosts are weak\n", f.Truth.Directive, len(f.Truth.Weak))
		for _, flaw := range f.Truth.Flaws {
			fmt.Fprintf(&out, "Hidden: %s in %s\n", flaw.Flaw, flaw.Department)
		}
		for _, in := range f.Truth.Intrusions {
			fmt.Fprintf(&out, "Hidden: %s on %s\n", in.Vector, in.Host)
		}
	}
	return plain.Lines(out.String())
}

func (v *viewer) browse(out io.Writer, n int) error {
	state, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }()
	const clearScreen, help = "\x1b[H\x1b[2J", "\n[n or right] next  [p or left] back  [g] first  [G] last  [t] truth  [q] quit\n"
	for keys, last := bufio.NewReader(os.Stdin), len(v.frames)-1; ; n = min(max(n, 0), last) {
		if _, err := io.WriteString(out, clearScreen+strings.ReplaceAll(v.page(n)+help, "\n", "\r\n")); err != nil {
			return err
		}
		key, err := keys.ReadByte()
		if key == '\x1b' && keys.Buffered() >= 2 { // an arrow is ESC, [ and a letter
			_, _ = keys.Discard(1)
			key, err = keys.ReadByte()
		}
		switch key {
		case 'n', ' ', '\r', 'C', 'B':
			n++
		case 'p', 'D', 'A':
			n--
		case 'g':
			n = 0
		case 'G':
			n = last
		case 't':
			v.truth = !v.truth
		case 'q', '\x03', '\x04', 0:
			return err
		}
	}
}
