package immunoorg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Mistake is one thing wrong with a Company.
type Mistake struct {
	Path    string // such as hosts[2].owner
	Message string
}

// Mistakes is the error of NewWorld.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i := range m {
		lines[i] = m[i].Path + ": " + m[i].Message
	}
	return strings.Join(lines, "\n")
}

// A founder turns a Company into a World, and goes on past mistakes so as to list them all.
type founder struct {
	World
	mistakes Mistakes
	teams    map[string]int
	ranges   map[string][2]int
	choices  map[string][]string
}

// NewWorld checks a company. Its error is a Mistakes.
func NewWorld(c *Company) (*World, error) {
	f := founder{teams: map[string]int{}, ranges: CompanyRanges(), choices: CompanyChoices()}
	f.start.roster = &roster{hostIndex: map[string]int{}}
	f.name = f.id("name", strings.Join(strings.Fields(c.Name), "-"))
	if c.Level != 0 {
		f.level = f.number("", "level", &c.Level, 0)
	}
	f.require(len(c.Teams) >= 2 && len(c.Teams) <= MaxTeams, "teams", "needs from 2 to %d teams, and has %d", MaxTeams, len(c.Teams))
	f.require(len(c.Channels) <= maxTeamChannels, "channels", "is over the limit of %d", maxTeamChannels)
	f.require(len(c.Campaigns) <= MaxCampaigns, "campaigns", "is over the limit of %d", MaxCampaigns)
	if len(c.Teams) >= 2 && len(c.Teams) <= MaxTeams && len(c.Channels) <= maxTeamChannels {
		f.foundTeams(c)
		f.openChannels(c)
		f.buildHosts(c)
		f.planCampaigns(c)
	}
	if len(f.mistakes) > 0 {
		return nil, f.mistakes
	}
	return &f.World, nil
}

func (f *founder) require(ok bool, path, format string, args ...any) bool {
	if !ok {
		f.mistakes = append(f.mistakes, Mistake{path, fmt.Sprintf(format, args...)})
	}
	return ok
}

func item(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i) }

// id allows only what is safe, unescaped, in both views.
func (f *founder) id(path, given string) string {
	id := normal(given)
	plain := !strings.ContainsFunc(id, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("._-", r)
	})
	if f.require(id != "", path, "is required") {
		f.require(plain && len(id) <= maxNameBytes, path, "%.100q must be up to %d bytes of letters, digits, dots, underscores and hyphens, with no spaces", given, maxNameBytes)
	}
	return id
}

func (f *founder) number(parent, field string, given *int, byDefault int) int {
	if given == nil {
		return byDefault
	}
	limits := f.ranges[field]
	f.require(*given >= limits[0] && *given <= limits[1], strings.TrimPrefix(parent+"."+field, "."), "is %d; it must be from %d to %d", *given, limits[0], limits[1])
	return min(max(*given, limits[0]), limits[1])
}

// choice returns the value's place among its field's choices, or 0 after a mistake.
func (f *founder) choice(path, field, given string) int {
	i := slices.Index(f.choices[field], normal(given))
	if i < 0 {
		f.require(false, path, "is %.60q; choose one of %s", given, strings.Join(f.choices[field], ", "))
	}
	return max(0, i)
}

func teamKey(given string) string { return strings.TrimPrefix(normal(given), "dept-") }

func (f *founder) team(path, given string) (int, bool) {
	i, known := f.teams[teamKey(given)]
	return i, f.require(known, path, "no team has the id %.100q", given)
}

func (f *founder) foundTeams(c *Company) {
	defender := teamKey(cmp.Or(c.Defender, "security"))
	home := slices.IndexFunc(c.Teams, func(t TeamPlan) bool { return teamKey(t.ID) == defender })
	if !f.require(home >= 0, "defender", "no team has the id %.100q; name the team that the defender works in", defender) {
		home = Security
	}
	o := &f.start
	o.Departments, o.roster.teams = make([]Department, len(c.Teams)), make([]departmentType, len(c.Teams))
	var approved KindSet
	for n, t := range c.Teams {
		path, i := item("teams", n), n
		switch n { // the defender's team has a fixed place
		case home:
			i = Security
		case Security:
			i = home
		}
		key := f.id(path+".id", teamKey(t.ID))
		_, taken := f.teams[key]
		f.require(!taken, path+".id", "%.100q is taken", key)
		f.require(!strings.HasPrefix(key, "merged-") && !strings.HasPrefix(key, "split-"), path+".id", "must not start with merged- or split-, as reorganised teams do")
		f.teams[key], o.roster.teams[i] = i, departmentType{id: "dept-" + key, key: key, name: key, kpi: "output"}
		d := Department{
			kind: uint16(i), Active: true, KPI: 100, Latency: f.number(path, "latency", t.Latency, 1),
			Threshold: f.number(path, "threshold", t.Threshold, 78), Trust: f.number(path, "trust", t.Trust, 70),
			KPIWeight: f.number(path, "kpi_weight", t.KPIWeight, 75), Headcount: f.number(path, "headcount", t.Headcount, 10),
			Budget: f.number(path, "budget", t.Budget, 110),
		}
		for j, name := range t.Approves {
			if choice := f.choice(item(path+".approves", j), "approves", name); choice <= int(Strategic) {
				d.Authority |= ActionType(choice).Kinds() & approvable
			} else {
				d.Authority.add(kindsByName[normal(name)])
			}
		}
		o.Departments[i], approved = d, approved|d.Authority
	}
	for k := range approvable.All {
		if specs[k].mayLackApprover {
			approved.add(k)
		}
	}
	f.require(approved == approvable, "teams", "no team approves %s; add each to a team's approves", kindList(approvable&^approved))
}

func (f *founder) openChannels(c *Company) {
	o, joined, sound := &f.start, map[[2]int]bool{}, len(f.teams) == len(c.Teams)
	for n, channel := range c.Channels {
		path := item("channels", n)
		latency := f.number(path, "latency", channel.Latency, 1)
		if !f.require(len(channel.Between) == 2, path+".between", "must list two teams") {
			sound = false
			continue
		}
		a, knownA := f.team(path+".between[0]", channel.Between[0])
		b, knownB := f.team(path+".between[1]", channel.Between[1])
		if sound = sound && knownA && knownB; knownA && knownB && f.require(a != b && !joined[[2]int{a, b}], path, "joins teams that are the same, or joined already") {
			joined[[2]int{a, b}], joined[[2]int{b, a}], o.Channels = true, true, append(o.Channels, Channel{a, b, latency})
		}
	}
	o.route()
	for n, t := range c.Teams {
		i := f.teams[teamKey(t.ID)]
		f.require(!sound || o.Departments[i].Distance != unreached, item("teams", n), "no channels lead from the defender's team to %.100q; add one", t.ID)
	}
	f.partners = slices.Repeat([]int{None}, len(c.Teams))
	for i := range f.partners {
		for n := 1; n < len(c.Teams) && f.partners[i] == None; n++ {
			if j := (i + n) % len(c.Teams); !joined[[2]int{i, j}] {
				f.partners[i] = j
			}
		}
	}
}

// A group is the hosts of one plan, and whose turn it is to be linked to.
type group struct{ first, count, turn int }

func (f *founder) buildHosts(c *Company) {
	o, groups, plans := &f.start, map[string]*group{}, make([]group, len(c.Hosts))
	f.require(len(c.Hosts) > 0, "hosts", "must not be empty")
	var places [tierCount]uint16
	links := 0
	for n, plan := range c.Hosts {
		path := item("hosts", n)
		id, tier := f.id(path+".id", plan.ID), Tier(f.choice(path+".tier", "tier", plan.Tier))
		h := Host{Tier: tier, Health: 100, Availability: 100, Criticality: f.number(path, "criticality", plan.Criticality, tierCriticality[tier]), service: f.service(path, &plan)}
		h.Owner, _ = f.team(path+".owner", plan.Owner)
		plans[n] = group{first: len(o.Hosts), count: f.number(path, "count", plan.Count, 1)}
		links += plans[n].count * len(plan.Links)
		if !f.require(len(o.Hosts)+plans[n].count <= MaxHosts && links <= maxLinks, path, "goes over the limit of %d hosts or %d links", MaxHosts, maxLinks) {
			return
		}
		unique := groups[id] == nil
		groups[id] = &plans[n]
		for member := range plans[n].count {
			name := id
			if plan.Count != nil {
				name = fmt.Sprintf("%s-%d", id, member+1)
				unique, groups[name] = unique && groups[name] == nil, &group{first: len(o.Hosts), count: 1}
			}
			h.place, o.roster.hostIndex[name] = places[tier], len(o.Hosts)
			o.Hosts, o.roster.hostIDs = append(o.Hosts, h), append(o.roster.hostIDs, name)
			places[tier]++
		}
		f.require(unique || id == "", path+".id", "%.100q, or the id of one of its hosts, is taken", id)
	}
	for n, plan := range c.Hosts {
		var targets []*group
		for j, name := range plan.Links {
			if g := groups[normal(name)]; f.require(g != nil, item(item("hosts", n)+".links", j), "no host has the id %.100q", name) {
				targets = append(targets, g)
			}
		}
		for member := range plans[n].count {
			f.linkHost(plans[n].first+member, targets)
		}
	}
}

func (f *founder) service(path string, plan *HostPlan) *service {
	s := &service{name: normal(plan.ID), kind: "server", ports: []int{443}}
	if plan.Service != "" {
		s.name = f.id(path+".service", plan.Service)
	}
	if len(plan.Ports) > 0 && f.require(len(plan.Ports) <= maxPorts, path+".ports", "is over the limit of %d", maxPorts) {
		s.ports = nil
		for _, port := range plan.Ports {
			f.require(!slices.Contains(s.ports, port), path+".ports", "lists %d twice", port)
			s.ports = append(s.ports, f.number(path, "ports", &port, 0))
		}
	}
	return s
}

func (f *founder) linkHost(host int, targets []*group) {
	o := &f.start
	first := len(o.links)
	for _, g := range targets {
		if g.first+g.turn%g.count == host {
			g.turn++
		}
		if to := g.first + g.turn%g.count; to != host {
			o.links = append(o.links, to)
		}
		g.turn++
	}
	o.Hosts[host].firstLink, o.Hosts[host].linkCount = int32(first), int32(len(o.links)-first)
}

func (f *founder) planCampaigns(c *Company) {
	if len(c.Campaigns) == 0 || !f.require(f.level != 0, "campaigns", "needs a level, which decides the vectors that there are") {
		return
	}
	for n, plan := range c.Campaigns {
		path, next := item("campaigns", n), anyCampaign
		next.stealth, next.haste = f.number(path, "stealth", &plan.Stealth, 0), f.number(path, "haste", &plan.Haste, 0)
		if plan.Team != "" {
			next.department, _ = f.team(path+".team", plan.Team)
		}
		if plan.Vector != "" {
			next.vector = Vector(f.choice(path+".vector", "vector", plan.Vector))
			f.require(int(next.vector) < levels[f.level-1].vectors, path+".vector", "level %d has no %s; raise the level", f.level, next.vector)
		}
		if plan.Flaw != "" {
			next.flaw = Flaw(f.choice(path+".flaw", "flaw", plan.Flaw))
			f.require(next.flaw == NoFlaw || f.level > 1, path+".flaw", "level 1 has no flaws; raise the level")
			f.require(next.flaw != Silo || f.canHaveSilo(next.department), path+".flaw", "a silo needs a team that lacks a channel to some other")
		}
		f.campaigns = append(f.campaigns, next)
	}
}

// canHaveSilo reports on one department, or on any if that is None.
func (w *World) canHaveSilo(department int) bool {
	if department != None {
		return w.partners[department] != None
	}
	return slices.Max(w.partners) != None
}
