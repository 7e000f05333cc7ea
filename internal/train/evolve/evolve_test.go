package evolve

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	sim "github.com/thymus-ops/thymus/immunoorg"
)

func company(approver string, latency int) sim.Company {
	c := sim.Company{
		Name: "test", Level: 2, Teams: []sim.TeamPlan{{ID: "security", Latency: new(0)}, {ID: "middle"}, {ID: "far"}},
		Channels: []sim.ChannelPlan{{Between: []string{"security", "middle"}, Latency: &latency}, {Between: []string{"middle", "far"}, Latency: &latency}},
		Hosts:    []sim.HostPlan{{ID: "web", Count: new(6), Tier: "web", Owner: "middle", Links: []string{"web", "db"}}, {ID: "db", Count: new(3), Tier: "data", Owner: "far"}},
	}
	c.Teams[slices.IndexFunc(c.Teams, func(t sim.TeamPlan) bool { return t.ID == approver })].Approves = []string{"tactical", "strategic"}
	return c
}

func run(t *testing.T, c sim.Company, changes int) *Report {
	t.Helper()
	r, err := (&Evolution{Company: c, Generations: 10, MaxChanges: changes, Episodes: 80, Judged: 500}).Run(t.Context(), func(Generation) {})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestItBringsADistantApproverCloser(t *testing.T) {
	r := run(t, company("far", 4), 1)
	if len(r.Changes) != 1 || r.Changes[0].Gain.Ordinary.Low < 0.02 || r.Adapted.High >= r.Together.Evolved.Low {
		t.Fatalf("%+v", r)
	}
	if r.Hardest[0].Expert.High >= r.Today.Ordinary.Low {
		t.Errorf("the hardest world leaves %v, and an ordinary one %v", r.Hardest[0].Expert, r.Today.Ordinary)
	}
	if diff := cmp.Diff(r, run(t, company("far", 4), 1)); diff != "" {
		t.Error(diff)
	}
}

func TestItFixesAKnownFlawAndLeavesTheAttackerTheRest(t *testing.T) {
	c := company("security", 0)
	c.Campaigns = []sim.CampaignPlan{{Flaw: "unguarded_pipeline", Team: "far"}}
	r := run(t, c, 3)
	if len(r.Changes) != 1 || r.Changes[0].Description != "establish_devsecops dept-far" {
		t.Errorf("%+v", r.Changes)
	}
	if got := r.Hardest[0].Company.Campaigns[0]; got.Flaw != "unguarded_pipeline" || got.Team != "far" || got.Vector == "" {
		t.Errorf("%+v", got)
	}
}

func TestItRecommendsNothingWhereNothingHelps(t *testing.T) {
	c := company("security", 0)
	if c.Level = 1; len(run(t, c, 3).Changes) > 0 {
		t.Error("it recommended a change")
	}
}
