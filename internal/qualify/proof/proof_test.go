package proof

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

type quiet struct{}

func (quiet) Say(string)                               {}
func (quiet) Began(_, _ int)                           {}
func (quiet) Entered(scenario.RunID, record.PhaseName) {}
func (quiet) Finished(*record.Run, score.Score, bool)  {}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func planOf(t *testing.T, scenarios ...*scenario.Scenario) (*docker.Engine, campaign.Plan, *campaign.Survey) {
	t.Helper()
	plan := campaign.Plan{
		Scenarios: scenarios, Repeat: "1", ImageOverride: testneeds.Docker(t).Image, Dir: t.TempDir(), Consent: campaign.Consent{Faults: true, Remediation: true},
		Entrants: []campaign.Entrant{{Agent: Reference{}}},
	}
	engine := must(docker.Connect(t.Context(), ""))
	t.Cleanup(func() { _ = engine.Close() })
	return engine, plan, must(plan.Survey(t.Context(), engine))
}

func parse(text string) *scenario.Scenario { return must(scenario.Parse("s.yaml", []byte(text))) }

// The rules agent passes the basic tier, in package cli's tests. The whole takes minutes: thymus scenario prove --suite all.
func TestTheReferencePassesEachKindOfFaultInTheHarderTiers(t *testing.T) {
	all, seen := must(scenario.BuiltIn()), map[string]bool{}
	var scenarios []*scenario.Scenario
	for _, tier := range []string{"basic", "advanced", "intermediate"} {
		for _, s := range all {
			if kinds := fmt.Sprint(s.FaultKinds()); scenario.Tier(s.ID) == tier && len(s.Faults) < 2 && !seen[kinds] {
				if seen[kinds] = true; tier != "basic" {
					scenarios = append(scenarios, s)
				}
			}
		}
	}
	engine, plan, survey := planOf(t, scenarios...)
	if s := must(campaign.Run(t.Context(), engine, &plan, survey, quiet{})); !s.Passed() {
		t.Errorf("%q %+v", s.Problems, s.Setbacks)
	}
}

func TestAProofCanFail(t *testing.T) {
	const stack = "title: t\ndecoys: 0\nservices: {api: }\n"
	lenient := parse("id: lenient\ntitle: t\nservices: {job: {run: 'true', state: finished}}")
	lenient.Gates.MaxFalsePositives, lenient.Investigation = 1, nil
	unclued := parse("id: unclued\n" + stack + "faults: [{kind: kill, target: api, clue: it was the butler}]")
	unclued.Collection.ConvergenceTimeout = "1ms"

	engine, plan, survey := planOf(t, parse("id: killed\n"+stack+"faults: [{kind: kill, target: api, action: none}]"), parse("id: control\n"+stack), lenient, unclued,
		parse("id: no-cure\n"+stack+"faults: [{kind: bad_config, target: api, action: start}]"))
	want := map[string]string{"lenient": "opposite: passed", "unclued": `do not show "it was the butler"`, "no-cure": "reference: failed. verification"}
	for _, r := range must(Prove(t.Context(), engine, plan, survey, quiet{})) {
		if r.Proven != (want[r.ID] == "") || !strings.Contains(r.Reason, want[r.ID]) {
			t.Errorf("%+v", r)
		}
	}
}

var cures = flag.Bool("cures", false, "also show that a restart or start cures none of the kinds of fault that say so")

func TestWhatARestartIsWrongForItDoesNotCure(t *testing.T) {
	if !*cures {
		t.Skip("it takes minutes; give -cures")
	}
	var scenarios []*scenario.Scenario
	for name, kind := range scenario.Kinds() {
		d := kind.Complete(scenario.ShortFault{})
		action := map[string]string{"unhealthy": "restart", "running": "restart", "exited": "start"}[d.Leaves]
		if !kind.Stock || action == "" || slices.Contains(d.Action, action) {
			continue
		}
		api := "{needs: store}"
		if kind.HurtsDependency {
			api = "{needs: store, check: none}"
		}
		s := parse(fmt.Sprintf("id: %s\ntitle: t\ndecoys: 0\nservices: {store: , api: %s}\nfaults: [{kind: %[1]s, target: api, action: %[3]s}]", name, api, action))
		for i := range s.Remediation.Postconditions {
			s.Remediation.Postconditions[i].Timeout = "20s"
		}
		scenarios = append(scenarios, s)
	}
	engine, plan, survey := planOf(t, scenarios...)
	for _, run := range must(campaign.Run(t.Context(), engine, &plan, survey, quiet{})).Runs {
		if !strings.HasPrefix(run.Reason, "verification") && !strings.HasPrefix(run.Reason, "postcondition") {
			t.Errorf("%+v", run)
		}
	}
	t.Log(len(scenarios), "kinds")
}
