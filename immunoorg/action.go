package immunoorg

import (
	"math/bits"
	"strings"
)

// A Kind is one of the 31 actions, or waiting.
type Kind uint8

// The actions, in the manifest's order.
const (
	Wait Kind = iota

	BlockPort
	IsolateNode
	ScanLogs
	DeployPatch
	QuarantineTraffic
	EscalateAlert
	RestoreBackup
	RotateCredentials
	EnableIDS
	SnapshotForensics
	StartMigration
	DeployHoneypot

	MergeDepartments
	CreateShortcutEdge
	UpdateApprovalProtocol
	SplitDepartment
	ReassignAuthority
	AddCrossFunctionalTeam
	ReduceBureaucracy
	CreateIncidentChannel
	RewritePolicy
	EstablishDevSecOps

	QueryBeliefMap
	CorrelateFailure
	CheckExecutiveContext
	TraceAttackPath
	AuditPermissions
	MeasureOrgLatency
	IdentifySilo
	TimelineReconstruct
	VulnerabilityScan

	kindCount
)

// Kinds is the number of kinds, Wait included.
const Kinds = int(kindCount)

// An Action is one move. Fields that its kind does not use are ignored, and the zero Action waits
// one step.
type Action struct {
	Target    int // a host or a department, as Kind.Target says
	Secondary int // a second department
	Port      int // for BlockPort
	Steps     int // for Wait: the longest that it lasts

	Authorities KindSet // for UpdateApprovalProtocol
	Flaw        Flaw    // for CorrelateFailure
	Kind        Kind
}

// An ActionType is a family of actions.
type ActionType uint8

// The families. Waiting belongs to any.
const (
	Tactical ActionType = iota
	Strategic
	Diagnostic
)

var actionTypeNames = [...]string{"tactical", "strategic", "diagnostic"}

func (t ActionType) String() string { return actionTypeNames[t] }

// A Target says what an action is aimed at.
type Target uint8

// The targets.
const (
	NoTarget Target = iota
	HostTarget
	DepartmentTarget
	DepartmentPair
)

func (k Kind) String() string { return specs[k].name }

// Type returns the action's family.
func (k Kind) Type() ActionType {
	switch {
	case k >= QueryBeliefMap:
		return Diagnostic
	case k >= MergeDepartments:
		return Strategic
	}
	return Tactical
}

// Target returns what the action is aimed at.
func (k Kind) Target() Target { return specs[k].target }

// Parameter returns the name of the one that the action takes, or nothing.
func (k Kind) Parameter() string { return parameterNames[specs[k].parameter] }

// Fixes returns the flaw that the action is the remedy for, or NoFlaw.
func (k Kind) Fixes() Flaw { return Flaw(bits.TrailingZeros8(uint8(specs[k].fixes)) % int(flawCount)) }

// NeedsApproval reports whether the action is a request that a department decides on.
func (k Kind) NeedsApproval() bool { return specs[k].approval }

// Preparation returns the steps between the action's approval and its effect, in a sound organisation.
func (k Kind) Preparation() int { return specs[k].preparation }

// A KindSet is a set of kinds.
type KindSet uint32

// SetOf returns the set of the given kinds.
func SetOf(kinds ...Kind) (s KindSet) {
	for _, k := range kinds {
		s.add(k)
	}
	return s
}

// Has reports whether k is in the set.
func (s KindSet) Has(k Kind) bool { return s>>k&1 != 0 }

// All yields the members in order.
func (s KindSet) All(yield func(Kind) bool) {
	for ; s != 0 && yield(Kind(bits.TrailingZeros32(uint32(s)))); s &= s - 1 {
	}
}

func (s *KindSet) add(k Kind) { *s |= 1 << k }

// when returns the set of k alone, or else the empty one.
func (k Kind) when(member bool) KindSet { return KindSet(bit(member)) << k }

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

// trim clears the fields that the action's kind does not use, so that they change nothing. It looks up
// masks, because a branch on the kind is one that no processor predicts.
func (a *Action) trim() {
	used := &usedFields[a.Kind]
	a.Target &= used.Target
	a.Secondary &= used.Secondary
	a.Port &= used.Port
	a.Steps = max(1, a.Steps) & used.Steps
	a.Authorities &= used.Authorities
	a.Flaw &= used.Flaw
}

// usedFields has all bits set in the fields that each kind uses.
var usedFields [kindCount]Action

func (s *spec) usedFields() (used Action) {
	if s.target != NoTarget {
		used.Target = -1
	}
	if s.target == DepartmentPair {
		used.Secondary = -1
	}
	switch s.parameter {
	case stepsParameter:
		used.Steps = -1
	case portParameter:
		used.Port = -1
	case authoritiesParameter:
		used.Authorities = approvable
	case flawParameter:
		used.Flaw = ^Flaw(0)
	case noParameter:
	}
	return used
}

// Approvable returns the actions that need approval.
func Approvable() KindSet { return approvable }

const allKinds = KindSet(1<<kindCount - 1)

// Kinds returns the actions of the type.
func (t ActionType) Kinds() (s KindSet) {
	for k := BlockPort; k < kindCount; k++ {
		if k.Type() == t {
			s.add(k)
		}
	}
	return s
}

func (s KindSet) names() (names []string) {
	for k := range s.All {
		names = append(names, k.String())
	}
	return names
}

func kindList(s KindSet) string { return strings.Join(s.names(), ", ") }
