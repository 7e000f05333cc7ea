package immunoorg

// A Company describes a world as people write it. NewWorld checks it. Names forgive letter case and stray
// spaces, and a nil number takes its default. The tags give the file format and its schema.
type Company struct {
	Name      string         `json:"name" yaml:"name" jsonschema:"what results and resets call this world"`
	Level     int            `json:"level,omitempty" yaml:"level,omitempty" jsonschema:"play it at this level only; required with campaigns"`
	Defender  string         `json:"defender,omitempty" yaml:"defender,omitempty" jsonschema:"the team that the defender works in; security by default"`
	Teams     []TeamPlan     `json:"teams" yaml:"teams"`
	Channels  []ChannelPlan  `json:"channels" yaml:"channels" jsonschema:"requests travel along these; every team must be reachable"`
	Hosts     []HostPlan     `json:"hosts" yaml:"hosts"`
	Campaigns []CampaignPlan `json:"campaigns,omitempty" yaml:"campaigns,omitempty" jsonschema:"the sources of attacks; by default each seed draws the level's"`
}

// A TeamPlan is a department, and its rules of approval.
type TeamPlan struct {
	ID        string   `json:"id" yaml:"id"`
	Approves  []string `json:"approves,omitempty" yaml:"approves,omitempty,flow" jsonschema:"actions that need approval, or tactical or strategic for all of a type"`
	Latency   *int     `json:"latency,omitempty" yaml:"latency,omitempty" jsonschema:"steps to decide on a request; 1 by default"`
	Threshold *int     `json:"threshold,omitempty" yaml:"threshold,omitempty" jsonschema:"the evidence and trust that it wants; 78 by default"`
	Trust     *int     `json:"trust,omitempty" yaml:"trust,omitempty" jsonschema:"in the defender, at the start; 70 by default"`
	KPIWeight *int     `json:"kpi_weight,omitempty" yaml:"kpi_weight,omitempty" jsonschema:"how much it minds disruption; 75 by default"`
	Headcount *int     `json:"headcount,omitempty" yaml:"headcount,omitempty" jsonschema:"its weight in the organisation's work; 10 by default"`
	Budget    *int     `json:"budget,omitempty" yaml:"budget,omitempty" jsonschema:"for actions done to it or its hosts; 110 by default"`
}

// A ChannelPlan joins two teams.
type ChannelPlan struct {
	Between []string `json:"between" yaml:"between,flow" jsonschema:"two teams"`
	Latency *int     `json:"latency,omitempty" yaml:"latency,omitempty" jsonschema:"steps that a request takes along it; 1 by default"`
}

// A HostPlan is a host, or a group of like ones.
type HostPlan struct {
	ID          string   `json:"id" yaml:"id"`
	Count       *int     `json:"count,omitempty" yaml:"count,omitempty" jsonschema:"makes a group, whose hosts are ID-1, ID-2 and so on"`
	Tier        string   `json:"tier" yaml:"tier"`
	Owner       string   `json:"owner" yaml:"owner" jsonschema:"a team"`
	Criticality *int     `json:"criticality,omitempty" yaml:"criticality,omitempty" jsonschema:"its weight in the business; from 50 to 80 by default, by tier"`
	Service     string   `json:"service,omitempty" yaml:"service,omitempty" jsonschema:"what it runs; its id by default"`
	Ports       []int    `json:"ports,omitempty" yaml:"ports,omitempty,flow" jsonschema:"443 by default"`
	Links       []string `json:"links,omitempty" yaml:"links,omitempty,flow" jsonschema:"hosts that an attacker can reach from here; a group gives each host that links to it its next member"`
}

// A CampaignPlan is a source of attacks. Each seed draws what it leaves out.
type CampaignPlan struct {
	Flaw    string `json:"flaw,omitempty" yaml:"flaw,omitempty" jsonschema:"none makes it a single attack"`
	Team    string `json:"team,omitempty" yaml:"team,omitempty" jsonschema:"that has the flaw, and whose hosts are attacked most"`
	Vector  string `json:"vector,omitempty" yaml:"vector,omitempty" jsonschema:"of its first attack"`
	Stealth int    `json:"stealth,omitempty" yaml:"stealth,omitempty" jsonschema:"added to its vector's"`
	Haste   int    `json:"haste,omitempty" yaml:"haste,omitempty" jsonschema:"steps taken off the time between its moves"`
}

// Limits of a company.
const (
	MaxHosts     = 20_000
	MaxTeams     = 1_000
	MaxCampaigns = 32
	MaxStealth   = 40
	MaxHaste     = 3

	maxLinks        = 200_000
	maxTeamChannels = 10_000
	maxPorts        = 32
	maxNameBytes    = 100
)

// CompanyRanges gives the least and most of each number in a Company, by its field's name.
func CompanyRanges() map[string][2]int {
	return map[string][2]int{
		"level": {1, Levels}, "latency": {0, 20}, "threshold": {50, 100}, "trust": {0, 100}, "kpi_weight": {0, 100},
		"headcount": {1, 100_000}, "budget": {0, 10_000}, "count": {1, MaxHosts}, "criticality": {1, 100}, "ports": {1, 65535},
		"stealth": {0, MaxStealth}, "haste": {0, MaxHaste},
	}
}

// CompanyChoices gives the values of each field of a Company that has a fixed set, by its name.
func CompanyChoices() map[string][]string {
	return map[string][]string{
		"tier": append([]string(nil), tierNames[:]...), "flaw": append([]string(nil), flawNames[:]...), "vector": vectorNames(),
		"approves": append([]string{Tactical.String(), Strategic.String()}, approvable.names()...),
	}
}

// Company describes the hosts and teams of an episode that has not been restructured.
func (o *Observation) Company(name string) Company {
	team := func(i int) string { return o.roster.teams[o.Departments[i].kind].key }
	c := Company{Name: name, Level: o.Level, Defender: team(Security)}
	for i, d := range o.Departments {
		c.Teams = append(c.Teams, TeamPlan{
			ID: team(i), Approves: d.Authority.names(), Latency: &d.Latency, Threshold: &d.Threshold,
			Trust: &d.Trust, KPIWeight: &d.KPIWeight, Headcount: &d.Headcount, Budget: &d.Budget,
		})
	}
	for _, channel := range o.Channels {
		c.Channels = append(c.Channels, ChannelPlan{[]string{team(channel.A), team(channel.B)}, &channel.Latency})
	}
	for i, h := range o.Hosts {
		plan := HostPlan{ID: o.HostID(i), Tier: h.Tier.String(), Owner: team(h.Owner), Criticality: &h.Criticality, Service: h.service.name, Ports: cloned(h.service.ports)}
		for _, to := range o.Links(i) {
			plan.Links = append(plan.Links, o.HostID(to))
		}
		c.Hosts = append(c.Hosts, plan)
	}
	return c
}
