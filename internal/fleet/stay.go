package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// idleStay ends a stay that no workflow has ended.
const idleStay = 5 * time.Minute

// A stay is what a worker holds for one campaign: its terms, its agents, and its place on the engine.
type stay struct {
	*hand
	id     string
	settle func() error // once; it checks the terms, and fills in the fields below

	plan   campaign.Plan
	hires  []Hire
	series []arena.Series // of an evaluation

	openVenue func() (*campaign.Venue, error) // once
	venue     *campaign.Venue

	jobs sync.WaitGroup
	// The worker's lock guards these.
	users    int
	idle     *time.Timer
	reported llm.Spend
}

func (h *hand) enter(id string) (s *stay, done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s = h.stays[id]; s == nil {
		s = &stay{hand: h, id: id, idle: time.AfterFunc(idleStay, func() { h.leaveUnasked(id) })}
		s.settle, s.openVenue = sync.OnceValue(s.readTerms), sync.OnceValues(s.open)
		h.stays[id] = s
	}
	s.idle.Stop()
	s.jobs.Add(1)
	s.users++
	return s, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if s.users--; s.users == 0 && h.stays[id] == s {
			s.idle.Reset(idleStay)
		}
		s.jobs.Done()
	}
}

func (h *hand) leave(id string) (e campaign.Ending) {
	h.mu.Lock()
	s := h.stays[id]
	delete(h.stays, id)
	h.mu.Unlock()
	if s == nil {
		return e
	}
	s.idle.Stop()
	if s.jobs.Wait(); s.venue != nil {
		e = s.venue.Close(h.lifetime)
	}
	h.say("Left " + strings.Join(slices.Concat([]string{id}, e.Problems, e.Taints), "; "))
	return e
}

func (h *hand) leaveUnasked(id string) {
	if e := h.leave(id); len(e.Problems)+len(e.Taints)+len(e.InventoryChanges) > 0 {
		if err := h.putLate(id, &result{Ending: e}); err != nil {
			h.say(fmt.Sprintf("The campaign could not be told of that: %v", err))
		}
	}
}

func (h *hand) leaveAll() {
	h.mu.Lock()
	ids := slices.Collect(maps.Keys(h.stays))
	h.mu.Unlock()
	for _, id := range ids {
		h.leaveUnasked(id)
	}
}

func (s *stay) readTerms() error {
	var t terms
	if _, err := s.get(s.lifetime, termsName(s.id), &t); err != nil {
		return fmt.Errorf("read the campaign's terms: %w", err)
	}
	offered, err := s.Agents(t.Cap)
	switch {
	case err != nil:
		return err
	case t.Format != format:
		return fmt.Errorf("the campaign has the format %.60q, and it reads %s; give every machine the same thymus", t.Format, format)
	case t.kind() == Qualification:
		err = s.settleQualifying(&t, offered)
	default:
		err = s.settleEvaluating(&t, offered)
	}
	if err == nil {
		s.say("Joined " + s.id)
	}
	return err
}

// choose finds the submitter's n'th agent among those on offer.
func choose(t *terms, n int, offered map[string]campaign.Entrant) (campaign.Entrant, error) {
	var names []string
	for name, e := range offered {
		if keyOf(name) == t.Agents[n] {
			return e, nil
		}
		names = append(names, e.Agent.Identity().Name)
	}
	slices.Sort(names)
	return campaign.Entrant{}, fmt.Errorf("it does not offer %s; start the worker with the same --agent, or choose from %s", placeOf(n), strings.Join(names, ", "))
}

// describe fills in the hires, once the entrants have their identities.
func (s *stay) describe(i int, h Hire) {
	e := s.plan.Entrants[i]
	if h.AtOnce = e.AtOnce; e.Model != nil {
		h.ModelName, h.Tariff = e.Model.Name, &e.Model.Tariff
	}
	s.hires = append(s.hires, h)
}

func (s *stay) do(ctx context.Context, j job, tell func(*sign)) (*result, error) {
	if err := s.settle(); err != nil {
		return nil, err
	}
	if own := s.hires[j.Agent].Identity; own != j.Hired.Identity {
		return nil, fmt.Errorf("its %s has the fingerprint %s and the price %q, and the campaign's has %s and %q; give every worker the same thymus, files and flags",
			own.Name, own.Fingerprint, own.Price, j.Hired.Fingerprint, j.Hired.Price)
	}
	if s.series != nil {
		return s.play(ctx, j)
	}
	return s.run(ctx, j, tell)
}

func (s *stay) newlySpent() (more llm.Spend) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.plan.Entrants {
		if e.Model != nil { // they all share one meter
			now := e.Model.Spend()
			more, s.reported = llm.Spend{Dollars: now.Dollars - s.reported.Dollars, Tokens: now.Tokens - s.reported.Tokens}, now
			break
		}
	}
	return more
}
