package immunoorg

// A Migration rebuilds one tier in stages, at reduced service. The cutover sheds every foothold and
// defect in the tier, known or not.
type Migration struct {
	NextAt int // when the stage ends
	Stage  Stage
	Tier   Tier
}

// A Stage is a part of a migration.
type Stage uint8

// The stages, in order.
const (
	NotMigrating Stage = iota
	Provisioning
	Copying
	Cutover
)

var stageNames = [...]string{"none", "provisioning", "copying", "cutover"}

func (s Stage) String() string { return stageNames[s] }

const (
	stageSteps      = 2
	migrationOutput = 60
)

func (e *Episode) startMigration(a *Action) {
	o := &e.seen
	o.Migration = Migration{Stage: Provisioning, Tier: o.Hosts[a.Target].Tier, NextAt: o.Time + stageSteps}
	for i := range o.Hosts {
		e.agenda.wake(i, o.Time)
	}
	o.log(Event{Kind: Applied, Subject: a.Target, Action: a.Kind})
}

func (e *Episode) runMigration() {
	o, m := &e.seen, &e.seen.Migration
	if m.NextAt != o.Time {
		return
	}
	if m.Stage != Cutover {
		m.Stage, m.NextAt = m.Stage+1, o.Time+stageSteps
		return
	}
	for i := range o.Hosts {
		if h := &o.Hosts[i]; h.Tier == m.Tier {
			if e.hosts[i].held {
				e.evict(i)
			}
			e.clear(i)
			e.setWeak(i, false)
			h.Health, h.Isolated, h.Weak = 100, false, false
		}
	}
	// Nobody inspects the old hosts, so whether anything was shed stays unknown.
	e.validation.evicted = true
	o.log(Event{Kind: Migrated, Subject: None, Value: int(m.Tier)})
	*m = Migration{}
}
