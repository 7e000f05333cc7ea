package immunoorg

import "fmt"

// A Tier is a layer of the network.
type Tier uint8

// The tiers, in the order that host ids count them.
const (
	Web Tier = iota
	App
	Data
	Management
	DMZ
	tierCount
)

var tierNames = [tierCount]string{"web", "app", "data", "management", "dmz"}

func (t Tier) String() string { return tierNames[t] }

// inward is the tier that each tier sends requests to.
var inward = [tierCount]Tier{Web: App, App: Data, Data: Management, Management: DMZ, DMZ: Web}

var tierCriticality = [tierCount]int{Web: 50, App: 60, Data: 80, Management: 65, DMZ: 70}

type service struct {
	name  string
	ports []int
}

type hostType struct {
	name     string
	services []service
}

var (
	server       = hostType{"server", []service{{"nginx", []int{80, 443}}, {"apache", []int{80, 443, 8080}}, {"node", []int{3000, 8080}}}}
	api          = hostType{"api", []service{{"rest-api", []int{8080, 8443}}, {"graphql", []int{4000}}, {"grpc", []int{50051}}}}
	database     = hostType{"database", []service{{"mysql", []int{3306}}, {"postgres", []int{5432}}, {"redis", []int{6379}}, {"mongodb", []int{27017}}}}
	firewall     = hostType{"firewall", []service{{"iptables", []int{22}}, {"pfsense", []int{443, 8443}}}}
	loadBalancer = hostType{"load_balancer", []service{{"haproxy", []int{80, 443, 8404}}, {"nginx-lb", []int{80, 443}}}}
	endpoint     = hostType{"endpoint", []service{{"workstation", []int{3389, 22}}, {"admin-console", []int{443, 8443}}}}

	// Hosts alternate between their tier's two types.
	tierTypes = [tierCount][2]*hostType{
		Web: {&server, &loadBalancer}, App: {&server, &api}, Data: {&database, &server},
		Management: {&server, &endpoint}, DMZ: {&firewall, &server},
	}
)

// A Host is a machine, as the defender knows it.
type Host struct {
	Criticality int
	Owner       int    // a department
	Links       [3]int // the hosts that an attacker can reach from here

	Health       int // as monitoring reports it
	Availability int // the share of its work that it does: health, less what the defender has shut off

	// The steps at which these end, or 0.
	OfflineUntil, QuarantinedUntil, BlockedUntil int
	BlockedPort                                  int

	Alerts        int // since it was last inspected
	CompromisedAt int // when the defender found it so
	Port          int // the way in, while Compromised

	Compromised bool   // found so by an inspection, which may be wrong
	Vector      Vector // while Compromised
	Weak        bool   // a vulnerability scan found a defect
	Isolated    bool
	Patched     bool
	Watched     bool // intrusion detection is on
	Honeypot    bool
	Preserved   bool // a forensic snapshot of the present compromise exists

	Tier    Tier
	service uint8
	place   uint16 // within its tier
}

func (h *Host) hostType() *hostType { return tierTypes[h.Tier][h.place%2] }

func (h *Host) runs() *service { return &h.hostType().services[h.service] }

// PortCount returns how many ports the host listens on.
func (h *Host) PortCount() int { return len(h.runs().ports) }

// PortNumber returns the i'th of those ports.
func (h *Host) PortNumber(i int) int { return h.runs().ports[i] }

// hostTruth is what only sensors can tell about a host.
type hostTruth struct {
	foothold
	worth   int64 // its share of the business, out of whole
	healsAt int
	entries int // attacks that began here, and that the defender found
	weak    bool
}

func withHostIDs(all [Levels]level) [Levels]level {
	for i := range all {
		l := &all[i]
		for tier, count := range l.tiers {
			for place := range count {
				l.hostIDs = append(l.hostIDs, fmt.Sprintf("%s-%s-%02d", Tier(tier), tierTypes[tier][place%2].name, len(l.hostIDs)))
			}
		}
	}
	return all
}

func (e *Episode) drawNetwork(d *dice) {
	count := len(e.level.hostIDs)
	e.seen.Hosts, e.hosts = zeroed(e.seen.Hosts, count), zeroed(e.hosts, count)
	hosts := e.seen.Hosts
	e.agenda.reset(count)

	var first [tierCount]int
	total, i := 0, 0
	for tier, size := range e.level.tiers {
		first[tier] = i
		for place := range size {
			h := &hosts[i]
			h.Tier, h.place, h.Health, h.Availability = Tier(tier), uint16(place), 100, 100
			h.service = uint8(d.below(len(h.hostType().services)))
			h.Criticality = tierCriticality[tier] + 5*d.between(-4, 4)
			total += h.Criticality
			i++
		}
	}

	unshared := int64(whole)
	for i := range hosts {
		h, next := &hosts[i], inward[hosts[i].Tier]
		h.Links = [3]int{first[next] + d.below(e.level.tiers[next]), i, i}
		for slot := 1; slot < len(h.Links); {
			if to := d.below(count); to != i && to != h.Links[0] && to != h.Links[1] {
				h.Links[slot] = to
				slot++
			}
		}
		e.hosts[i].worth = whole * int64(h.Criticality) / int64(total)
		unshared -= e.hosts[i].worth
	}
	e.hosts[0].worth += unshared
	for i := range hosts {
		e.setWeak(i, d.chance(15))
	}
}

const (
	recoveryRate     = 20 // health a step, on a host that nothing harms
	quarantineOutput = 50
	blockedOutput    = 70
)

// runHost lets a host heal and its restrictions lapse, and works out its availability.
func (e *Episode) runHost(i int) {
	o, h, t := &e.seen, &e.seen.Hosts[i], &e.hosts[i]
	var changing bool
	if !t.active {
		if o.Time >= t.healsAt {
			h.Health = min(100, h.Health+recoveryRate)
		}
		changing = h.Health < 100
	}
	output := h.Health
	if o.Migration.Stage != NotMigrating && o.Migration.Tier == h.Tier {
		output, changing = output*migrationOutput/100, true
	}
	if h.OfflineUntil|h.QuarantinedUntil|h.BlockedUntil != 0 {
		output, changing = h.restrict(output, o.Time), true
	}
	if h.Isolated {
		output = 0
	}
	e.books.down += h.Availability - output
	e.books.up += t.worth * int64(output-h.Availability)
	h.Availability = output
	if changing {
		e.agenda.wake(i, o.Time+1)
	}
}

func (h *Host) restrict(output, now int) int {
	lasts := func(until *int) bool {
		if *until <= now {
			*until = 0
		}
		return *until != 0
	}
	if lasts(&h.QuarantinedUntil) {
		output = output * quarantineOutput / 100
	}
	if lasts(&h.BlockedUntil) {
		output = output * blockedOutput / 100
	} else {
		h.BlockedPort = 0
	}
	if lasts(&h.OfflineUntil) {
		return 0
	}
	return output
}
