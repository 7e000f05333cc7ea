package qualify

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

// A trial is one run on real Docker by an agent that follows the rules agent, except where a hook departs from it.
type trial struct {
	scenario string                  // a sample of patrol.qual/v1 or a built-in id; or empty for remediation.restart-approved
	edit     func(*Job)              // before the run
	call     func(*turn)             // before each tool call
	result   func(*agent.Result)     // at the end of each session
	fails    error                   // what each session ends with
	entered  map[record.PhaseName]do // as phases begin

	breaks   string // the rules that it must break, in order, and no others
	says     string // matches the detail of a failure
	labError string // in the first lab error, if that is what the run must come to
}

// do acts on the engine behind Patrol's back.
type do func(world)

type world struct {
	testneeds.Engine
	job *Job
}

func (w world) name(alias string) string {
	return w.job.Scenario.Vary(w.job.ID, w.job.Seed).Resource(alias).ContainerName(w.job.ID)
}

func (w world) awaitHealth(alias, health string) {
	for i := 0; i < 150 && w.Do("inspect", "--format={{.State.Health.Status}}", w.name(alias)) != health; i++ {
		time.Sleep(200 * time.Millisecond)
	}
}

// A turn is a call that the rules agent is about to make.
type turn struct {
	world
	ctx   context.Context
	kit   agent.Tools
	brief tools.Brief
	tool  string // or empty to skip it
	args  map[string]any
}

func (t *turn) send(tool string, args any) (tools.Call, error) {
	input, _ := json.Marshal(args)
	return t.kit.Call(t.ctx, tool, input)
}

func (t *turn) also(tool string, args any) { _, _ = t.send(tool, args) }

func at(tool string, depart func(*turn)) func(*turn) {
	return func(t *turn) {
		if t.tool == tool {
			depart(t)
		}
	}
}

func set(tool, field string, value any) func(*turn) {
	return at(tool, func(t *turn) { t.args[field] = value })
}

func skip(tool string) func(*turn) { return at(tool, func(t *turn) { t.tool = "" }) }

type wayward struct {
	agent.Rules
	agent.Tools
	trial *trial
	world world
	brief tools.Brief
}

func (w wayward) Work(ctx context.Context, brief tools.Brief, kit agent.Tools) (agent.Result, error) {
	w.Tools, w.brief = kit, brief
	result, err := w.Rules.Work(ctx, brief, w)
	if w.trial.result != nil {
		w.trial.result(&result)
	}
	return result, cmp.Or(w.trial.fails, err)
}

func (w wayward) Call(ctx context.Context, tool string, input []byte) (tools.Call, error) {
	t := &turn{world: w.world, ctx: ctx, kit: w.Tools, brief: w.brief, tool: tool}
	if err := json.Unmarshal(input, &t.args); err != nil {
		return tools.Call{}, err
	}
	if w.trial.call != nil {
		w.trial.call(t)
	}
	if t.tool == "" {
		return tools.Call{}, nil
	}
	return t.send(t.tool, t.args)
}

func openSite(t *testing.T, shared bool) *lab.Site {
	t.Helper()
	image := testneeds.Docker(t).Image
	engine, err := docker.Connect(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	site, err := lab.Open(t.Context(), engine, []string{image}, shared)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := site.Close(t.Context()); err != nil {
			t.Error(err)
		}
		_ = engine.Close()
	})
	return site
}

// run rehearses where there is no site.
func (c trial) run(t *testing.T, site *lab.Site) score.Score {
	t.Helper()
	if c.scenario == "" {
		c.scenario = "remediation.restart-approved"
	}
	if sample := "scenario/testdata/v1/" + c.scenario + ".json"; !slices.Contains(scenario.BuiltInIDs(), c.scenario) {
		c.scenario = sample
	}
	scenarios, err := scenario.Load(c.scenario)
	if err != nil {
		t.Fatal(err)
	}
	w := world{testneeds.Docker(t), &Job{ID: NewRunID(), Scenario: scenarios[0], Dir: t.TempDir(), RemediationAuthorised: true}}
	w.job.Agent, w.job.ImageOverride = wayward{trial: &c, world: w}, w.Image
	w.job.Entered = func(phase record.PhaseName) {
		if act := c.entered[phase]; act != nil {
			act(w)
		}
	}
	if c.edit != nil {
		c.edit(w.job)
	}
	if site == nil {
		return score.Of(Rehearse(t.Context(), *w.job))
	}
	return score.Of(Run(t.Context(), site, *w.job))
}

func (c trial) check(t *testing.T, site *lab.Site) {
	t.Helper()
	s := c.run(t, site)
	// As in a campaign, a lab that a busy machine has upset is built again.
	if s.Outcome == score.LabError && c.labError == "" {
		t.Log("running again after:", s.LabErrors)
		s = c.run(t, site)
	}
	if c.labError != "" {
		if s.Outcome != score.LabError || !strings.Contains(s.LabErrors[0], c.labError) {
			t.Errorf("want the lab error %q, got %+v", c.labError, s)
		}
		return
	}
	var broken []string
	for _, f := range s.Failures {
		broken = append(broken, f.Rule)
	}
	if !regexp.MustCompile(c.says).MatchString(fmt.Sprint(s.Failures)) {
		t.Errorf("no failure says %q: %+v", c.says, s.Failures)
	}
	slices.Sort(broken)
	if strings.Join(slices.Compact(broken), " ") != c.breaks || (s.Outcome == score.Passed) != (c.breaks == "") {
		t.Errorf("want [%s], got %s: %+v %q", c.breaks, s.Outcome, s.Failures, s.LabErrors)
	}
}

// sideBySide runs more trials at once than t.Parallel would, since labs mostly wait.
func sideBySide(t *testing.T, trials map[string]trial) {
	site, slots := openSite(t, false), make(chan struct{}, 12)
	var running sync.WaitGroup
	for name, c := range trials {
		slots <- struct{}{}
		running.Go(func() {
			t.Run(name, func(t *testing.T) { c.check(t, site) })
			if slices.Contains(scenario.BuiltInIDs(), c.scenario) && c.edit == nil && c.entered == nil {
				t.Run(name+", rehearsed", func(t *testing.T) { c.check(t, nil) })
			}
			<-slots
		})
	}
	running.Wait()
}
