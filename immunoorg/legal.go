package immunoorg

import "slices"

// A Refusal says why a move is illegal. An illegal move costs its step and does nothing else.
type Refusal uint8

// The refusals. Legal is the absence of one.
const (
	Legal Refusal = iota
	NoSuchHost
	NoSuchDepartment
	NoSecondDepartment
	NoSuchPort
	NoSuchFlaw
	NoNewAuthority
	NoAuthority
	NoBudget
	AlreadyRequested
	TooManyRequests
	AlreadySo
	NotCompromised
	WarRoomBusy
	MigrationRunning
	CannotMerge
	TooManyChannels
	TooManyHoneypots
)

var refusalTexts = [...]string{
	Legal:              "legal",
	NoSuchHost:         "no such host, or none given; target must be a host id",
	NoSuchDepartment:   "no such department, or none given; target must be an active department's id",
	NoSecondDepartment: "secondary_target must be the id of another active department",
	NoSuchPort:         "parameters.port_number must be one of the host's ports",
	NoSuchFlaw:         "parameters.organizational_flaw must be one of " + flawList,
	NoNewAuthority:     "parameters.new_authorities must name an action that needs approval and that the department cannot yet approve",
	NoAuthority:        "no department has the authority to approve it; update_approval_protocol grants that",
	NoBudget:           "the department's budget does not cover it",
	AlreadyRequested:   "the same request is still open",
	TooManyRequests:    "too many requests are open; wait for a decision",
	AlreadySo:          "that is already in place",
	NotCompromised:     "the host is not known to be compromised; scan_logs first",
	WarRoomBusy:        "the war room's last vote still stands",
	MigrationRunning:   "a migration is already running",
	CannotMerge:        "a department merges once and not after a split, and security cannot be absorbed",
	TooManyChannels:    "the organisation has no room for another channel",
	TooManyHoneypots:   "two honeypots are live already",
}

func (r Refusal) String() string { return refusalTexts[r] }

// Check says whether a move is legal. That depends on the observation alone, so a refusal tells the
// defender nothing new. The action's Kind must be one of this package's.
func (o *Observation) Check(a Action) Refusal {
	a.trim()
	return o.check(&a)
}

func (o *Observation) check(a *Action) Refusal {
	if r := o.possible(a); r != Legal || !specs[a.Kind].approval {
		return r
	}
	if o.approvers[a.Kind] == None {
		return NoAuthority
	}
	for i := range o.Requests {
		if open := &o.Requests[i].Action; open.Kind == a.Kind && open.Target == a.Target {
			return AlreadyRequested
		}
	}
	if len(o.Requests) == maxRequests {
		return TooManyRequests
	}
	return Legal
}

// possible holds what must be true both when an action is asked for and when it runs.
func (o *Observation) possible(a *Action) Refusal {
	spec, refusal := &specs[a.Kind], Legal
	switch spec.target {
	case NoTarget:
		return o.unlessBusy(a.Kind)
	case HostTarget:
		refusal = o.possibleOnHost(a)
	case DepartmentTarget, DepartmentPair:
		refusal = o.possibleOnDepartment(a)
	}
	if refusal == Legal && o.Departments[o.payer(a)].Budget < spec.cost {
		return NoBudget
	}
	return refusal
}

// afterFinding are the actions for a host that is known to be compromised.
const afterFinding KindSet = 1<<TraceAttackPath | 1<<SnapshotForensics

// inPlace returns the actions that the host has had, and cannot have again yet.
func (h *Host) inPlace() KindSet {
	return IsolateNode.when(h.Isolated) | EnableIDS.when(h.Watched) | DeployHoneypot.when(h.Honeypot) | SnapshotForensics.when(h.Preserved)
}

func (d *Department) inPlace() KindSet {
	return SplitDepartment.when(d.Divided) | ReduceBureaucracy.when(d.Streamlined) | EstablishDevSecOps.when(d.Gated)
}

// busy returns the actions that must wait for an earlier one, whatever their target.
func (o *Observation) busy() KindSet {
	return EscalateAlert.when(o.WarRoom.Until > o.Time) | DeployHoneypot.when(o.honeypots >= maxHoneypots) |
		StartMigration.when(o.Migration.Stage != NotMigrating)
}

var busyRefusals = [kindCount]Refusal{EscalateAlert: WarRoomBusy, DeployHoneypot: TooManyHoneypots, StartMigration: MigrationRunning}

func (o *Observation) unlessBusy(k Kind) Refusal { return unless(!o.busy().Has(k), busyRefusals[k]) }

func (o *Observation) possibleOnHost(a *Action) Refusal {
	if a.Target < 0 || a.Target >= len(o.Hosts) {
		return NoSuchHost
	}
	switch h := &o.Hosts[a.Target]; {
	case h.inPlace().Has(a.Kind):
		return AlreadySo
	case afterFinding.Has(a.Kind):
		return unless(h.Compromised, NotCompromised)
	case a.Kind == BlockPort:
		return unless(slices.Contains(h.service.ports, a.Port), NoSuchPort)
	}
	return o.unlessBusy(a.Kind)
}

func (o *Observation) possibleOnDepartment(a *Action) Refusal {
	if !o.activeDepartment(a.Target) {
		return NoSuchDepartment
	}
	if specs[a.Kind].target == DepartmentPair && (a.Secondary == a.Target || !o.activeDepartment(a.Secondary)) {
		return NoSecondDepartment
	}
	switch d := &o.Departments[a.Target]; a.Kind {
	case MergeDepartments:
		other := &o.Departments[a.Secondary]
		return unless(a.Secondary != Security && d.origin == founded && other.origin == founded && !d.Divided && !other.Divided, CannotMerge)
	case CreateShortcutEdge:
		return o.canLink(a.Target, a.Secondary)
	case CreateIncidentChannel:
		if d.Distance == 0 && (d.Via == Security || a.Target == Security) {
			return AlreadySo
		}
		return o.canLink(Security, a.Target)
	case UpdateApprovalProtocol:
		return unless(a.Authorities&^d.Authority != 0, NoNewAuthority)
	case CorrelateFailure:
		return unless(a.Flaw != NoFlaw && a.Flaw < flawCount, NoSuchFlaw)
	default:
		return unless(!d.inPlace().Has(a.Kind), AlreadySo)
	}
}

func (o *Observation) activeDepartment(i int) bool {
	return i >= 0 && i < len(o.Departments) && o.Departments[i].Active
}

func (o *Observation) canLink(a, b int) Refusal {
	return unless(len(o.Channels) < o.channelRoom || o.channel(a, b) != nil, TooManyChannels)
}

func unless(ok bool, r Refusal) Refusal {
	if ok {
		return Legal
	}
	return r
}
