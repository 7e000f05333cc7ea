package immunoorg

import (
	"errors"
	"fmt"
)

// A Config decides an episode.
type Config struct {
	Seed  uint64
	Level int // 1 to Levels
	// MaxSteps, if positive, limits the actions played. The time that then remains is played out idle.
	MaxSteps int
	Family   Family
	World    *World // or nil for a company that the seed draws
}

// ErrDone is returned for a move in an episode that has ended.
var ErrDone = errors.New("the episode is done; reset to play another")

// An Episode is one game. The zero Episode is ready for Reset. It is not safe for concurrent use.
type Episode struct {
	config Config
	level  *level
	luck   luck
	seen   Observation

	hosts       []hostTruth
	departments []departmentTruth
	causes      []cause
	attacks     []attack
	due         []int // when each of seen.Requests will really be decided or, once approved, run
	agenda      agenda
	habits      habits
	board       board
	leadBias    [warRoomLeads]int

	requestsMade  int
	disorderUntil int // in any department
	meetingsUntil int // while surveys or the war room keep people from their work
	validation    validation
	books         books
	ending        Ending

	rows rowCache
}

// An Ending says why an episode ended.
type Ending uint8

// The endings.
const (
	NotEnded Ending = iota
	HorizonReached
	IncidentClosed
	Abandoned
)

func (e Ending) String() string {
	return [...]string{"", "horizon_reached", "incident_closed", "played_out_idle"}[e]
}

// New starts an episode.
func New(c Config) (*Episode, error) {
	e := new(Episode)
	if err := e.Reset(c); err != nil {
		return nil, err
	}
	return e, nil
}

// Reset starts a new episode in e's memory. After an error e is unchanged.
func (e *Episode) Reset(c Config) error {
	if err := c.Check(); err != nil {
		return err
	}
	l, o := &levels[c.Level-1], &e.seen
	*e = Episode{
		config: c, level: l, rows: e.rows, agenda: e.agenda,
		hosts: e.hosts, departments: e.departments, causes: e.causes, attacks: e.attacks,
		due:   emptied(e.due, maxRequests),
		books: openingBooks,
		seen: Observation{
			Level: c.Level, Horizon: l.horizon, WarRoom: WarRoom{Credibility: 100},
			Hosts: o.Hosts, Departments: o.Departments, Channels: o.Channels, Log: o.Log, links: o.links,
			Cases: emptied(o.Cases, l.vectors), Requests: emptied(o.Requests, maxRequests),
			Leads: emptied(o.Leads, maxLeads),
		},
	}
	e.rows.forget()

	seed := dice(c.Seed)
	root := stream(seed.next()).at(c.Level, 0)
	e.luck = newLuck(dice(root.next()))
	// What shows and what is hidden have dice of their own, so that neither gives the other away.
	shown, hidden := dice(root.next()), dice(root.next())
	if c.World == nil {
		e.drawNetwork(&shown)
		e.drawOrganisation(&shown)
	} else {
		e.copyCompany(c.World)
	}
	o.Log = emptied(o.Log, maxLog(len(o.Hosts)))
	e.startHosts(&hidden)
	e.drawWarRoom(&hidden)
	e.drawCauses(&hidden)
	e.seatBoard()
	if c.World != nil {
		for i := range c.World.reforms {
			e.inherit(&c.World.reforms[i])
		}
	}
	return nil
}

// Step plays one action and returns its reward, from 0 to 1. An illegal move is no error: it costs a
// step, and the observation says why. After an error nothing has changed. Step does not allocate.
func (e *Episode) Step(a Action) (float64, error) {
	o := &e.seen
	if o.Done {
		return 0, ErrDone
	}
	if a.Kind >= kindCount {
		return 0, fmt.Errorf("unknown action kind %d", a.Kind)
	}
	before, began := e.books.total, o.Time
	o.startNews()
	o.Steps++
	played := &o.Result.Action
	played.Target, played.Secondary, played.Port, played.Steps = a.Target, a.Secondary, a.Port, a.Steps
	played.Authorities, played.Flaw, played.Kind = a.Authorities, a.Flaw, a.Kind
	played.trim()
	o.Result.Count, o.Result.Refusal = 0, o.check(played)

	spec, lasts := &specs[a.Kind], 1
	switch {
	case o.Result.Refusal != Legal:
	case spec.approval:
		e.submit(played)
	default:
		e.pay(played)
		spec.rule(e, played)
		lasts += spec.extraSteps
	}
	for o.Time < began+lasts && !o.Done {
		e.tick()
	}

	if o.Steps == e.config.MaxSteps {
		e.playOutIdle()
	}
	o.assess(&e.validation)
	return e.reward(e.books.total - before), nil
}

// wait lets time pass until there is news.
func (e *Episode) wait(a *Action) {
	o := &e.seen
	for o.Result.Count < a.Steps && !o.Done && len(o.News()) == 0 {
		e.tick()
		o.Result.Count++
	}
}

// tick advances simulated time by one step.
func (e *Episode) tick() {
	o := &e.seen
	o.Time++
	e.runRequests()
	e.runMigration()
	e.runBoard()
	e.runPipeline()
	e.launchAttacks()
	e.raiseFalseAlarm()
	e.runHosts()
	e.runOrganisation()
	e.earn()
	e.review()
	if o.Time == o.Horizon && !o.Done {
		e.end(HorizonReached)
	}
}

func (e *Episode) end(why Ending) { e.seen.Done, e.ending = true, why }

// Settle abandons the episode: the time that remains is played out idle. It returns the reward for
// that time, which is 0 if the episode had ended.
func (e *Episode) Settle() float64 {
	before := e.books.total
	e.playOutIdle()
	e.seen.assess(&e.validation)
	return e.reward(e.books.total - before)
}

func (e *Episode) playOutIdle() {
	for !e.seen.Done {
		e.seen.startNews()
		e.tick()
		if e.ending == HorizonReached {
			e.ending = Abandoned
		}
	}
}

// Observation returns what the defender knows. The episode keeps it up to date in place, across resets
// too, and plays by it: read it, never write to it, and Clone what must last.
func (e *Episode) Observation() *Observation { return &e.seen }

// Done reports whether the episode has ended.
func (e *Episode) Done() bool { return e.seen.Done }

// Config returns what the episode was started with.
func (e *Episode) Config() Config { return e.config }

// Fork returns an independent copy that meets the same luck.
func (e *Episode) Fork() *Episode {
	fork := *e
	fork.seen, fork.rows = *e.seen.Clone(), rowCache{}
	fork.hosts, fork.departments = cloned(e.hosts), cloned(e.departments)
	fork.causes, fork.attacks, fork.due = cloned(e.causes), cloned(e.attacks), cloned(e.due)
	fork.agenda.due = cloned(e.agenda.due)
	return &fork
}
