package immunoorg

// Each step of simulated time earns the share of the business that is kept, in five tracks. A company
// that loses nothing for the whole horizon earns 1.

const (
	uptimeTrack = iota
	threatTrack
	bureaucracyTrack
	codeTrack
	pipelineTrack
	trackCount
)

const (
	whole       = 1 << 24      // a share of one
	breakInLoss = whole / 1500 // of the secrets, for each point of an attack's severity

	flawDrag        = 22 // of all work, for each open flaw
	disorderDrag    = 50
	meetingDrag     = 15
	maxSpendingLoss = 90 // which only a company with very large budgets can reach
	wolfFriction    = 6
	maxFriction     = 66
	spendingDrag    = 3 // budget points spent for each point of work lost
)

type books struct {
	earned  [trackCount]int64 // weighted shares of whole, summed over steps
	total   int64             // of earned
	secrets int64             // the share that has not been stolen; it never comes back

	// Running sums over the hosts, in shares of whole.
	up        int64 // availability, in percent
	free      int64 // of attackers
	theft     int64 // thousandths of the secrets a step, before the level's exposure
	sound     int64 // free of defects
	delivered int64 // the normal flow of changes, in percent
	down      int   // the availability that the hosts lack, unweighted

	friction  int   // the share of work lost to the defender's false alarms; it mends slowly
	work      int64 // the organisation's efficiency
	workStale bool

	changes             int // reorganisations
	launched, contained int
	containmentSteps    int // summed over the contained attacks
}

var openingBooks = books{secrets: whole, up: 100 * whole, free: whole, sound: whole, delivered: 100 * whole, workStale: true}

func (b *books) steal(share int64) { b.secrets -= b.secrets * share / whole }

// cryWolf is autoimmunity: people who are troubled for nothing stop to check everything.
func (b *books) cryWolf() { b.friction = min(maxFriction, b.friction+wolfFriction) }

func (b *books) mend() { b.friction = max(0, b.friction-2) }

// credit earns the tracks' shares for one step.
func (b *books) credit(uptime, threat, bureaucracy, code, pipeline int64) {
	uptime, threat, bureaucracy, code, pipeline = 30*uptime, 30*threat, 20*bureaucracy, 10*code, 10*pipeline
	b.earned[uptimeTrack] += uptime
	b.earned[threatTrack] += threat
	b.earned[bureaucracyTrack] += bureaucracy
	b.earned[codeTrack] += code
	b.earned[pipelineTrack] += pipeline
	b.total += uptime + threat + bureaucracy + code + pipeline
}

// reward converts earnings. Its one division gives the same float everywhere.
func (e *Episode) reward(earned int64) float64 {
	return float64(earned) / float64(100*whole*int64(e.level.horizon))
}

func (e *Episode) earn() {
	b := &e.books
	if b.workStale {
		b.work, b.workStale = e.efficiency(disorderDrag), false
	}
	work := b.work * int64(100-b.friction) / 100
	if e.meetingsUntil >= e.seen.Time {
		work = work * (100 - meetingDrag) / 100
	}
	b.steal(b.theft * int64(e.level.exposure) / (1000 * 100))
	b.credit(b.up/100, b.secrets*b.free/whole, work, b.sound, b.delivered/100)
}

// earnClosure settles the time that a closed incident leaves. It pays the most that playing on could:
// only what cannot be undone, or not yet, still counts against it.
func (e *Episode) earnClosure() {
	b, work := &e.books, e.efficiency(0)
	for t := e.seen.Time + 1; t <= e.seen.Horizon; t++ {
		if t%mendingPeriod == 0 {
			b.mend()
		}
		b.credit(whole, b.secrets, work*int64(100-b.friction)/100, whole, b.delivered/100)
	}
}

// countFoothold enters a host's foothold in the running sums with sign 1, and takes it out with -1.
func (e *Episode) countFoothold(host int, sign int64) {
	t, b := &e.hosts[host], &e.books
	worth := sign * t.worth
	b.free -= worth
	b.theft += worth * int64(vectors[e.attacks[t.attack].vector].theft)
	b.delivered -= worth * e.seen.delivery(host)
}

// efficiency returns the share of its normal work that the organisation gets done, if a department
// in disorder loses the given part of its own.
func (e *Episode) efficiency(disorder int) int64 {
	var people, lost int64
	var spent int
	for i := range e.seen.Departments {
		if d := &e.seen.Departments[i]; d.Active {
			people, spent = people+int64(d.Headcount), spent+e.departments[i].spent
			if d.DisorderUntil != 0 {
				lost += int64(d.Headcount * disorder)
			}
		}
	}
	share := whole - whole*lost/(100*people)
	for i := range e.causes {
		if e.causes[i].open() {
			share -= share * flawDrag / 100
		}
	}
	return share - share*int64(min(spent, maxSpendingLoss*spendingDrag*len(e.seen.roster.teams)))/int64(100*spendingDrag*len(e.seen.roster.teams))
}
