package immunoorg

import (
	"fmt"
	"slices"
)

// A Layout is the shape of the numeric view: a row for the situation, then one for each host and each department.
type Layout struct {
	Hosts       int
	Departments int // with room for each to be split
	horizon     int
}

// Layout returns the shape for all episodes that differ from this one in seed alone. Call it before the first step.
func (e *Episode) Layout() Layout {
	return Layout{Hosts: len(e.seen.Hosts), Departments: 2 * len(e.seen.Departments), horizon: e.seen.Horizon}
}

// Size returns how many numbers the view has.
func (l Layout) Size() int { return situationSize + l.Hosts*hostSize + l.Departments*departmentSize }

// Targets returns how many values a Choice's Target has.
func (l Layout) Targets() int { return max(l.Hosts, l.Departments) }

// Options returns how many values of a Choice's Option it takes to reach every action but the longer waits.
func (l Layout) Options() int { return max(len(approvableKinds), l.Departments) }

// A Feature is one number of the view, from 0 to High. A count that is higher reads as High.
type Feature struct {
	Name string `json:"name"`
	High uint8  `json:"high"`
}

// The places in each kind of row.
const (
	timeNumber = iota
	threatNumber
	refusedNumber
	requestsNumber
	boardMetNumber
	credibilityNumber
	mandateNumber
	migrationNumber
	artefactsNumber
	phaseNumbers
	directiveNumbers = phaseNumbers + len(phaseNames)
	situationSize    = directiveNumbers + int(directiveCount)
)

const (
	tierNumber = iota
	ownerNumber
	criticalityNumber
	healthNumber
	availabilityNumber
	alertsNumber
	hostRequestsNumber
	weakNumber
	isolatedNumber
	patchedNumber
	watchedNumber
	honeypotNumber
	preservedNumber
	compromisedNumber
	vectorNumber
	portNumber
	cureNumbers
	hostSize = cureNumbers + len(cureKinds)
)

const (
	activeNumber = iota
	trustNumber
	thresholdNumber
	kpiNumber
	budgetNumber
	delayNumber
	disorderNumber
	entriesNumber
	departmentRequestsNumber
	gatedNumber
	streamlinedNumber
	dividedNumber
	partnerNumber
	leadNumbers
	filedNumbers   = leadNumbers + Flaws - 1
	departmentSize = filedNumbers + Flaws - 1
)

// The highest counts that the view tells apart.
const (
	fewNumber  = 15
	manyNumber = 255
)

var cureKinds = [...]Kind{BlockPort, DeployPatch, QuarantineTraffic, RestoreBackup, RotateCredentials}

// Features names the numbers, in order.
func (l Layout) Features() []Feature {
	all := []Feature{
		timeNumber: {"time", uint8(l.horizon)}, threatNumber: {"threat", 100}, refusedNumber: {"refused", 1},
		requestsNumber: {"requests", maxRequests}, boardMetNumber: {"board_met", 1}, credibilityNumber: {"credibility", 100},
		mandateNumber: {"mandate", 1}, migrationNumber: {"migration_stage", uint8(Cutover)}, artefactsNumber: {"artefacts", fewNumber},
	}
	all = append(all, features("phase.", phaseNames[:], 1)...)
	all = append(all, features("directive.", directiveNames[:], 1)...)

	lastDepartment := uint8(min(l.Departments-1, manyNumber-1))
	host := []Feature{
		tierNumber: {"tier", uint8(DMZ)}, ownerNumber: {"owner", lastDepartment + 1}, criticalityNumber: {"criticality", 100},
		healthNumber: {"health", 100}, availabilityNumber: {"availability", 100}, alertsNumber: {"alerts", maxAlerts},
		hostRequestsNumber: {"requests", maxRequests}, weakNumber: {"weak", 1}, isolatedNumber: {"isolated", 1},
		patchedNumber: {"patched", 1}, watchedNumber: {"watched", 1}, honeypotNumber: {"honeypot", 1}, preservedNumber: {"preserved", 1},
		compromisedNumber: {"compromised", 1}, vectorNumber: {"vector", uint8(Vectors)}, portNumber: {"attack_port", fewNumber},
	}
	host = append(host, features("cure.", SetOf(cureKinds[:]...).names(), 1)...)

	department := []Feature{
		activeNumber: {"active", 1}, trustNumber: {"trust", 100}, thresholdNumber: {"threshold", 100}, kpiNumber: {"kpi", 100},
		budgetNumber: {"budget", manyNumber}, delayNumber: {"delay", fewNumber}, disorderNumber: {"disorder", fewNumber},
		entriesNumber: {"entries", fewNumber}, departmentRequestsNumber: {"requests", maxRequests}, gatedNumber: {"gated", 1},
		streamlinedNumber: {"streamlined", 1}, dividedNumber: {"divided", 1}, partnerNumber: {"silo_partner", lastDepartment + 1},
	}
	department = append(department, features("lead.", flawNames[1:], fewNumber)...)
	department = append(department, features("filed.", flawNames[1:], 1)...)
	return slices.Concat(all, rows("host", l.Hosts, host), rows("department", l.Departments, department))
}

func features(prefix string, names []string, high uint8) (all []Feature) {
	for _, name := range names {
		all = append(all, Feature{prefix + name, high})
	}
	return all
}

func rows(name string, count int, row []Feature) (all []Feature) {
	for i := range count {
		for _, f := range row {
			all = append(all, Feature{fmt.Sprintf("%s.%d.%s", name, i, f.Name), f.High})
		}
	}
	return all
}

func upTo(high, n int) uint8 { return uint8(max(0, min(n, high))) }

// Numbers writes the numeric view over dst, which has the layout's Size.
func (o *Observation) Numbers(dst []byte) {
	clear(dst)
	s := (*[situationSize]byte)(dst)
	s[timeNumber], s[threatNumber], s[refusedNumber] = uint8(o.Time), uint8(o.Threat), bit(o.Result.Refusal != Legal)
	s[requestsNumber], s[boardMetNumber], s[credibilityNumber] = uint8(len(o.Requests)), bit(o.BoardMet), upTo(100, o.WarRoom.Credibility)
	s[mandateNumber], s[migrationNumber], s[artefactsNumber] = bit(o.WarRoom.Mandated(o.Time)), uint8(o.Migration.Stage), upTo(fewNumber, o.Artefacts)
	s[phaseNumbers+int(o.Phase)], s[directiveNumbers+int(o.Directive)] = 1, 1

	host := func(i int) *[hostSize]byte { return (*[hostSize]byte)(dst[situationSize+i*hostSize:]) }
	department := func(i int) *[departmentSize]byte {
		return (*[departmentSize]byte)(dst[situationSize+len(o.Hosts)*hostSize+i*departmentSize:])
	}
	for i := range o.Hosts {
		o.Hosts[i].numbers(host(i))
	}
	for i := range o.Departments {
		if d := &o.Departments[i]; d.Active {
			d.numbers(department(i), o.Time)
		}
	}
	for i := range o.Requests {
		if a := &o.Requests[i].Action; aimedAt[HostTarget].Has(a.Kind) {
			host(a.Target)[hostRequestsNumber]++
		} else {
			department(a.Target)[departmentRequestsNumber]++
		}
	}
	for i := range o.Leads {
		l := &o.Leads[i]
		row := department(l.Department)
		row[leadNumbers+int(l.Flaw)-1], row[filedNumbers+int(l.Flaw)-1] = upTo(fewNumber, l.Weight()), bit(l.Filed)
		if l.Flaw == Silo {
			row[partnerNumber] = upTo(manyNumber, l.Partner+1)
		}
	}
}

func (h *Host) numbers(row *[hostSize]byte) {
	row[tierNumber], row[ownerNumber], row[criticalityNumber] = uint8(h.Tier), uint8(min(h.Owner+1, manyNumber)), uint8(h.Criticality)
	row[healthNumber], row[availabilityNumber], row[alertsNumber] = uint8(h.Health), uint8(h.Availability), uint8(min(h.Alerts, maxAlerts))
	row[weakNumber], row[isolatedNumber], row[patchedNumber] = bit(h.Weak), bit(h.Isolated), bit(h.Patched)
	row[watchedNumber], row[honeypotNumber], row[preservedNumber] = bit(h.Watched), bit(h.Honeypot), bit(h.Preserved)
	if h.Compromised {
		row[compromisedNumber], row[vectorNumber], row[portNumber] = 1, uint8(h.Vector)+1, upTo(fewNumber, slices.Index(h.service.ports, h.Port))
		row[cureNumbers+slices.Index(cureKinds[:], h.Vector.Cure())] = 1
	}
}

func (d *Department) numbers(row *[departmentSize]byte, now int) {
	row[activeNumber], row[trustNumber], row[thresholdNumber], row[kpiNumber] = 1, upTo(100, d.Trust), upTo(100, d.Threshold), upTo(100, d.KPI)
	row[budgetNumber], row[delayNumber] = upTo(manyNumber, d.Budget), upTo(fewNumber, d.Distance+d.Latency)
	row[disorderNumber], row[entriesNumber] = upTo(fewNumber, d.DisorderUntil-now), upTo(fewNumber, d.Entries)
	row[gatedNumber], row[streamlinedNumber], row[dividedNumber] = bit(d.Gated), bit(d.Streamlined), bit(d.Divided)
}
