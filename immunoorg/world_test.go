package immunoorg

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
)

// sampleCompany is a chain of teams, whose hosts have from no links to four.
func sampleCompany(hosts, teams int) *Company {
	c := &Company{Name: "sample", Defender: "t0"}
	for i := range teams {
		c.Teams = append(c.Teams, TeamPlan{ID: fmt.Sprint("t", i)})
		if i > 0 {
			c.Channels = append(c.Channels, ChannelPlan{Between: []string{fmt.Sprint("t", i-1), fmt.Sprint("t", i)}})
		}
	}
	c.Teams[0].Approves, c.Teams[1].Approves = []string{"strategic"}, []string{"tactical"}
	for i := range hosts {
		h := HostPlan{ID: fmt.Sprint("h", i), Tier: tierNames[i%3], Owner: fmt.Sprint("t", i%teams)}
		for n := range (i + 3) % 5 {
			h.Links = append(h.Links, fmt.Sprint("h", (7*i+n*n+1)%hosts))
		}
		c.Hosts = append(c.Hosts, h)
	}
	return c
}

func worldOf(tb testing.TB, c *Company) *World {
	tb.Helper()
	w, err := NewWorld(c)
	if err != nil {
		tb.Fatal(err)
	}
	return w
}

func sampleWorld(tb testing.TB, hosts, teams int) *World {
	return worldOf(tb, sampleCompany(hosts, teams))
}

func TestAGeneratedCompanySurvivesBeingDescribed(t *testing.T) {
	for seed := range uint64(200) {
		e := begin(t, 1+int(seed%Levels), seed)
		c := e.seen.Company("copy")
		again := beginIn(t, Config{World: worldOf(t, &c), Level: c.Level}).seen.Company("copy")
		first, second := beginIn(t, Config{World: worldOf(t, &c), Level: c.Level}), beginIn(t, Config{World: worldOf(t, &again), Level: c.Level})
		if !bytes.Equal(views(first), views(second)) || !slices.Equal(first.seen.Departments, e.seen.Departments) || !slices.Equal(first.seen.links, e.seen.links) {
			t.Fatalf("seed %d changed", seed)
		}
	}
}

func TestGroups(t *testing.T) {
	c := sampleCompany(0, 2)
	c.Hosts = []HostPlan{
		{ID: " Web ", Count: new(3), Tier: "WEB", Owner: "dept-T1", Links: []string{"db", "web"}},
		{ID: "db", Count: new(2), Tier: "data", Owner: "t0", Links: []string{"web-3"}},
	}
	o := &beginIn(t, Config{World: worldOf(t, c), Level: 1}).seen
	want := "Hosts (owner, criticality, links):\nweb-1 t1 50 > db-1 web-2\nweb-2 t1 50 > db-2 web-3\nweb-3 t1 50 > db-1 web-1\ndb-1 t0 80 > web-3\ndb-2 t0 80 > web-3\n"
	if got := string(text(nil).networkMap(o)); got != want || o.DepartmentID(Security) != "dept-t0" {
		t.Error(got, o.DepartmentID(Security))
	}
}

func TestFamiliesAndCampaignsDecideWhatIsHidden(t *testing.T) {
	c := sampleCompany(20, 5)
	c.Level, c.Campaigns = 3, []CampaignPlan{{Flaw: "silo", Team: "t4", Vector: "ddos"}, {Flaw: "none"}, {Team: "t2"}, {}}
	world := worldOf(t, c)
	for seed := range uint64(100) {
		in := func(f Family) *Episode { return beginIn(t, Config{Seed: seed, Level: 3, Family: f}) }
		pinned, quiet, conflict := beginIn(t, Config{Seed: seed, Level: 3, World: world}), in(NoAttackFamily), in(BoardConflictFamily)
		quiet.Settle()
		for conflict.board.directive != NoDirective && !conflict.Done() {
			play(t, conflict, Action{})
		}
		faults := pinned.Truth().Faults
		for name, holds := range map[string]bool{
			"containment": len(in(ContainmentFamily).Truth().Faults) == 0 && len(in(ContainmentFamily).causes) == 5,
			"insider":     in(InsiderFamily).Truth().Faults[0].Flaw == Insider, "silo": in(SiloFamily).Truth().Faults[0].Partner != None,
			"stealth": in(StealthFamily).causes[1].stealth == MaxStealth, "no attack": quiet.Outcome().Launched == 0, "board conflict": conflict.Done(),
			"campaigns": len(faults) == 3 && faults[0].Flaw == Silo && faults[0].Department == 4 && pinned.causes[0].vector == DDoS && faults[1].Department == 2,
		} {
			if !holds {
				t.Fatalf("seed %d: %s", seed, name)
			}
		}
	}
	for _, bad := range []Config{{Level: 1, Family: SiloFamily}, {Level: 2, World: world}, {Level: 3, World: world, Family: StealthFamily}, {Level: 2, World: sampleWorld(t, 3, 2), Family: SiloFamily}} {
		if _, err := New(bad); err == nil {
			t.Errorf("%+v was played", bad)
		}
	}
}

func TestAReformMadeLongAgoFixesItsFlawAndStillCosts(t *testing.T) {
	c := sampleCompany(20, 5)
	c.Level, c.Campaigns = 2, []CampaignPlan{{Flaw: "bottleneck", Team: "t3"}}
	world, reform := worldOf(t, c), Action{Kind: ReduceBureaucracy, Target: 3}
	after, err := world.After([]Action{reform})
	if err != nil {
		t.Fatal(err)
	}
	before, e := beginIn(t, Config{World: world, Level: 2}), beginIn(t, Config{World: after, Level: 2})
	before.Settle()
	e.Settle()
	if out := e.Outcome(); out.Launched != 0 || out.OrgEfficiency >= 1 || before.Outcome().Launched == 0 {
		t.Errorf("%+v", out)
	}
	for _, bad := range []Action{reform, {Kind: ScanLogs}, {Kind: RewritePolicy, Target: 5}} {
		if _, err := after.After([]Action{bad}); err == nil {
			t.Errorf("%+v was made", bad)
		}
	}
}

func TestALargeWorldRuns(t *testing.T) {
	e, sampler := beginIn(t, Config{World: sampleWorld(t, 5000, 200), Level: 4}), NewSampler(1)
	for !e.Done() {
		indulge(e)
		if play(t, e, sampler.Draw(&e.seen)); !sumsMatch(e) || !coherent(e) {
			t.Fatalf("step %d", e.seen.Steps)
		}
	}
	if out := e.Outcome(); out.Launched == 0 || out.Reorganisations == 0 || len(e.AppendText(nil)) > 2000 {
		t.Errorf("%+v\n%s", out, e.AppendText(nil))
	}
}

// BenchmarkWorldSize gives the time of a step for each host, with resets. It must not grow with the world.
func BenchmarkWorldSize(b *testing.B) {
	for _, view := range []string{"none", "text", "json"} {
		for _, teams := range []int{2, 20, 200, 800} {
			b.Run(fmt.Sprintf("%s/%d-hosts", view, 25*teams), func(b *testing.B) {
				config, sampler := Config{World: sampleWorld(b, 25*teams, teams), Level: 4}, NewSampler(1)
				e := beginIn(b, config)
				var rendered []byte
				for b.Loop() {
					if e.Done() {
						config.Seed++
						if err := e.Reset(config); err != nil {
							b.Fatal(err)
						}
					}
					if _, err := e.Step(sampler.Draw(&e.seen)); err != nil {
						b.Fatal(err)
					}
					switch view {
					case "text":
						rendered = e.AppendText(rendered[:0])
					case "json":
						rendered = e.AppendJSON(rendered[:0])
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*25*teams), "ns/host")
			})
		}
	}
}
