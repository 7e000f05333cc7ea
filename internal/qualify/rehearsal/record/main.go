// Command record makes the tapes of the built-in scenarios, on the engine in DOCKER_HOST, where it creates and breaks labs.
// Run it from the root of the repository. It records those that have no tape or have changed, or else those that are named.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/proof"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/rehearsal"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

var (
	image = flag.String("image", "", "use this image instead of the scenarios' own")
	out   = flag.String("out", "thymus-runs/tapes", "the folder for the runs' records")
)

const (
	tapesDir  = "internal/qualify/rehearsal/tapes"
	keptLines = 520 // enough to be a flood
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	all, err := scenario.BuiltIn()
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(append(all, scenario.Decoys()), func(s *scenario.Scenario) bool {
		_, stale := rehearsal.Find(s)
		return !slices.Contains(flag.Args(), s.ID) && (flag.NArg() > 0 || stale == nil)
	})
	engine, err := docker.Connect(ctx, "")
	if err != nil {
		return err
	}
	defer engine.Close()
	studio := new(studio)
	plan := campaign.Plan{
		Scenarios: wanted, Entrants: []campaign.Entrant{{Agent: recorder{Agent: proof.Reference{}, studio: studio}}},
		Repeat: "1", ImageOverride: *image, Dir: *out, Consent: campaign.Consent{Faults: true, Remediation: true},
	}
	survey, err := plan.Survey(ctx, engine)
	if err != nil {
		return err
	}
	summary, err := campaign.Run(ctx, engine, &plan, survey, studio)
	if err == nil && !summary.Passed() {
		err = errors.New("some scenarios were not recorded; run it again")
	}
	return errors.Join(err, studio.err)
}

// A studio keeps each run's tape until the run has passed.
type studio struct {
	takes sync.Map
	err   error
}

func (*studio) Say(message string)                       { log.Print(message) }
func (*studio) Began(_, _ int)                           {}
func (*studio) Entered(scenario.RunID, record.PhaseName) {}

func (s *studio) Finished(r *record.Run, result score.Score, _ bool) {
	log.Println(r.Scenario.ID, result.Outcome, result.Reason())
	if tape, taken := s.takes.LoadAndDelete(r.ID); taken && result.Outcome == score.Passed {
		data, err := json.MarshalIndent(tape, "", " ")
		s.err = errors.Join(s.err, err, os.WriteFile(filepath.Join(tapesDir, r.Scenario.ID+".json"), append(data, '\n'), 0o644))
	}
}

// A recorder is the reference solution, with a tape running.
type recorder struct {
	agent.Agent
	studio *studio
	tape   *rehearsal.Tape
}

func (c recorder) Knowing(varied *scenario.Scenario) agent.Agent {
	return recorder{proof.Reference{}.Knowing(varied), c.studio, &rehearsal.Tape{Drawn: varied.Drawn, Logs: map[string]rehearsal.Log{}}}
}

func (c recorder) Faulted(ctx context.Context, host qualify.Host, r *record.Run) (err error) {
	c.tape.Digest, c.tape.Engine, c.tape.Token = r.Digest, r.Setting.Engine.Version, r.ID.Token()
	c.studio.takes.Store(r.ID, c.tape)
	if c.tape.Faulted, err = frame(ctx, host, r); err != nil {
		return err
	}
	for alias, container := range c.tape.Faulted.Containers {
		recent, errRecent := host.CountRecentLines(ctx, &container, tools.FloodWindow, keptLines)
		text, err := host.Logs(ctx, &container, 1<<20)
		if err := errors.Join(err, errRecent); err != nil {
			return fmt.Errorf("record the log of %s: %w", alias, err)
		}
		lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
		cut := max(0, len(lines)-keptLines)
		earlier, _ := tools.Fold(lines[:cut])
		c.tape.Logs[alias] = rehearsal.Log{Lines: append(earlier, lines[cut:]...), Recent: recent}
	}
	return nil
}

func (c recorder) Remedied(ctx context.Context, host qualify.Host, r *record.Run) (err error) {
	if r.Scenario.Decides() && r.Scenario.Remediation.Decision != scenario.Reject {
		c.tape.Remedy = r.Scenario.Remediation.ExpectedCapabilities[0]
		c.tape.Remedied, err = frame(ctx, host, r)
	}
	return err
}

// frame leaves out the run's decoys, which have a tape of their own.
func frame(ctx context.Context, host govern.Host, r *record.Run) (f rehearsal.Frame, err error) {
	f = rehearsal.Frame{At: host.Now().UTC(), Containers: map[string]docker.Container{}}
	for _, resource := range r.Scenario.Resources {
		if f.Containers[resource.Alias], err = host.Inspect(ctx, r.Container(resource.Alias).ID); err != nil {
			return f, fmt.Errorf("record %s: %w", resource.Alias, err)
		}
	}
	return f, nil
}
