package immunoorg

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
	kind, name string // the kind is that of its host
	ports      []int
}

func hostType(kind string, services ...service) []service {
	for i := range services {
		services[i].kind = kind
	}
	return services
}

func runs(name string, ports ...int) service { return service{name: name, ports: ports} }

var (
	server       = hostType("server", runs("nginx", 80, 443), runs("apache", 80, 443, 8080), runs("node", 3000, 8080))
	api          = hostType("api", runs("rest-api", 8080, 8443), runs("graphql", 4000), runs("grpc", 50051))
	database     = hostType("database", runs("mysql", 3306), runs("postgres", 5432), runs("redis", 6379), runs("mongodb", 27017))
	firewall     = hostType("firewall", runs("iptables", 22), runs("pfsense", 443, 8443))
	loadBalancer = hostType("load_balancer", runs("haproxy", 80, 443, 8404), runs("nginx-lb", 80, 443))
	endpoint     = hostType("endpoint", runs("workstation", 3389, 22), runs("admin-console", 443, 8443))

	// Hosts alternate between their tier's two types.
	tierTypes = [tierCount][2][]service{
		Web: {server, loadBalancer}, App: {server, api}, Data: {database, server},
		Management: {server, endpoint}, DMZ: {firewall, server},
	}
)

// A Host is a machine, as the defender knows it.
type Host struct {
	Criticality int
	Owner       int // a department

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

	Tier                 Tier
	place                uint16 // within its tier
	firstLink, linkCount int32
	service              *service
}

// PortCount returns how many ports the host listens on.
func (h *Host) PortCount() int { return len(h.service.ports) }

// PortNumber returns the i'th of those ports.
func (h *Host) PortNumber(i int) int { return h.service.ports[i] }

// hostTruth is what only sensors can tell about a host.
type hostTruth struct {
	foothold
	worth   int64 // its share of the business, out of whole
	healsAt int
	entries int // attacks that began here, and that the defender found
	weak    bool
}

func (e *Episode) drawNetwork(d *dice) {
	const linksEach = 3
	o, count := &e.seen, len(e.level.roster.hostIDs)
	o.roster, o.Hosts, o.links = e.level.roster, zeroed(o.Hosts, count), emptied(o.links, linksEach*count)

	var first [tierCount]int
	i := 0
	for tier, size := range e.level.tiers {
		first[tier] = i
		for place := range size {
			h, services := &o.Hosts[i], tierTypes[tier][place%2]
			h.Tier, h.place, h.Health, h.Availability = Tier(tier), uint16(place), 100, 100
			h.service = &services[d.below(len(services))]
			h.Criticality = tierCriticality[tier] + 5*d.between(-4, 4)
			h.firstLink, h.linkCount = int32(linksEach*i), linksEach
			i++
		}
	}
	for i := range o.Hosts {
		next := inward[o.Hosts[i].Tier]
		links := [linksEach]int{first[next] + d.below(e.level.tiers[next]), i, i}
		for slot := 1; slot < len(links); {
			if to := d.below(count); to != i && to != links[0] && to != links[1] {
				links[slot] = to
				slot++
			}
		}
		o.links = append(o.links, links[0], links[1], links[2])
	}
}

// startHosts shares the business out among the hosts, and hides their defects.
func (e *Episode) startHosts(d *dice) {
	hosts, total, unshared := e.seen.Hosts, 0, int64(whole)
	e.hosts = zeroed(e.hosts, len(hosts))
	e.agenda.reset(len(hosts))
	for i := range hosts {
		total += hosts[i].Criticality
	}
	for i := len(hosts) - 1; i >= 0; i-- {
		if e.hosts[i].worth = whole * int64(hosts[i].Criticality) / int64(total); i == 0 {
			e.hosts[i].worth = unshared
		}
		unshared -= e.hosts[i].worth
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
