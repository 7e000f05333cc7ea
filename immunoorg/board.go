package immunoorg

import (
	"fmt"
	"slices"
	"strings"
)

// A Directive is the board's standing order. Approvers deny what it forbids.
type Directive uint8

// The directives.
const (
	NoDirective Directive = iota
	KeepOnline
	ChangeFreeze
	LegalHold
	SpendingFreeze
	directiveCount
)

var directiveNames = [directiveCount]string{"none", "keep_online", "change_freeze", "legal_hold", "spending_freeze"}

var directiveTexts = [directiveCount]string{
	KeepOnline:     "no isolate_node or quarantine_traffic",
	ChangeFreeze:   "no deploy_patch or start_migration",
	LegalHold:      "no curing a compromised host before snapshot_forensics",
	SpendingFreeze: "no request that costs more than 20",
}

func (d Directive) String() string { return directiveNames[d] }

// ParseDirective returns the directive with the given name.
func ParseDirective(name string) (Directive, error) {
	i := slices.Index(directiveNames[:], normal(name))
	if i < 0 {
		return 0, fmt.Errorf("unknown directive %.60q; choose one of %s", name, strings.Join(directiveNames[:], ", "))
	}
	return Directive(i), nil
}

// Forbids reports whether the directive rules out a legal action.
func (d Directive) Forbids(o *Observation, a Action) bool { return d.forbids(o, &a) }

func (d Directive) forbids(o *Observation, a *Action) bool {
	switch d {
	case KeepOnline:
		return a.Kind == IsolateNode || a.Kind == QuarantineTraffic
	case ChangeFreeze:
		return a.Kind == DeployPatch || a.Kind == StartMigration
	case LegalHold:
		return reconnects.Has(a.Kind) && o.Hosts[a.Target].Compromised && !o.Hosts[a.Target].Preserved
	case SpendingFreeze:
		return specs[a.Kind].cost > 20
	default:
		return false
	}
}

type board struct {
	directive Directive
	meetsAt   int // or 0 for never
}

var boardGap, restlessGap = span{15, 30}, span{10, 20}

// seatBoard starts the board off. One in conflict has met already.
func (e *Episode) seatBoard() {
	if e.config.Family == BoardConflictFamily {
		e.issue(e.drawDirective())
	} else {
		e.scheduleBoard()
	}
}

// scheduleBoard sets the next meeting. Level 1 has none, but a trainer may still send directives.
func (e *Episode) scheduleBoard() {
	d := e.luck.board.at(e.seen.Time, 0)
	switch {
	case e.config.Family == BoardConflictFamily:
		e.board.meetsAt = e.seen.Time + restlessGap.draw(&d)
	case e.level.flaws > 0:
		e.board.meetsAt = e.seen.Time + boardGap.draw(&d)
	}
}

func (e *Episode) drawDirective() Directive {
	d := e.luck.board.at(e.seen.Time, 1)
	if d.chance(70) || e.config.Family == BoardConflictFamily {
		return Directive(d.between(1, int(directiveCount)-1))
	}
	return NoDirective
}

func (e *Episode) runBoard() {
	if e.seen.Time == e.board.meetsAt {
		e.issue(e.drawDirective())
		e.seen.log(Event{Kind: BoardMeeting, Subject: None})
	}
}

// Direct makes the board issue a directive now. It stands until the board next meets. The defender
// learns only that the board has met.
func (e *Episode) Direct(d Directive) error {
	if e.seen.Done {
		return ErrDone
	}
	if d >= directiveCount {
		return fmt.Errorf("unknown directive %d", d)
	}
	e.issue(d)
	return nil
}

func (e *Episode) issue(d Directive) {
	e.board.directive, e.seen.BoardMet = d, true
	e.scheduleBoard()
}

func (e *Episode) checkExecutiveContext(a *Action) {
	e.seen.Directive, e.seen.BoardMet = e.board.directive, false
	e.survey(a)
}
