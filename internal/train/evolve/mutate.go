package evolve

import (
	"slices"

	sim "github.com/thymus-ops/thymus/immunoorg"
)

// tries bounds the search for a mutant that is allowed, since a company may have no other.
const tries = 200

func (s *search) mutateChart(c chart) chart {
	for range tries {
		next, at := slices.Clone(c), s.dice.IntN(max(1, len(c)))
		switch roll := s.dice.IntN(6); {
		case len(c) == 0 || roll < 3 && len(c) < s.MaxChanges:
			next = append(next, s.anyChange())
		case roll == 3:
			next = c.without(at)
		case roll == 4:
			kind := next[at].Kind
			next[at] = s.anyChange()
			next[at].Kind = kind
		default:
			next[at] = s.anyChange()
		}
		if s.allowed(next) {
			return next
		}
	}
	return c
}

func (c chart) without(i int) chart { return slices.Delete(slices.Clone(c), i, i+1) }

// allowed wants no change to need another, so that the worth of each can be measured by leaving it out.
func (s *search) allowed(c chart) bool {
	_, err := s.ordinary.world.After(c)
	for i := 0; i < len(c) && err == nil; i++ {
		_, err = s.ordinary.world.After(c.without(i))
	}
	return err == nil
}

func (s *search) anyChange() sim.Action {
	kinds := slices.Collect(sim.Strategic.Kinds().All)
	a := sim.Action{Kind: kinds[s.dice.IntN(len(kinds))], Target: s.anyTeam(), Secondary: s.anyTeam()}
	a.Authorities = []sim.KindSet{sim.Approvable(), sim.Tactical.Kinds(), sim.Strategic.Kinds()}[s.dice.IntN(3)] & sim.Approvable()
	return a
}

// anyTeam favours the defender's team and the approvers, which in a large company are few.
func (s *search) anyTeam() int {
	switch approver := s.start.Approver(sim.Kind(s.dice.IntN(sim.Kinds))); {
	case s.dice.IntN(4) == 0:
		return sim.Security
	case approver != sim.None && s.dice.IntN(2) == 0:
		return approver
	}
	return s.dice.IntN(len(s.start.Departments))
}

func (s *search) attackerWith(campaigns []sim.CampaignPlan) (attacker, error) {
	company := s.Company
	company.Campaigns = campaigns
	world, err := sim.NewWorld(&company)
	return attacker{campaigns, world}, err
}

// given returns the campaigns as the user left them. The attacker may choose only what they leave open.
func (s *search) given() []sim.CampaignPlan {
	if len(s.Company.Campaigns) > 0 {
		return s.Company.Campaigns
	}
	return make([]sim.CampaignPlan, max(1, s.Company.Level-1))
}

func (s *search) anyAttacker() attacker {
	a := attacker{s.given(), s.ordinary.world}
	for range 4 * len(a.campaigns) {
		a = s.mutateAttacker(a)
	}
	return a
}

func (s *search) mutateAttacker(a attacker) attacker {
	choices := sim.CompanyChoices()
	pick := func(values []string) string { return values[s.dice.IntN(len(values))] }
	for range tries {
		campaigns, at := slices.Clone(a.campaigns), s.dice.IntN(len(a.campaigns))
		switch c, given, roll := &campaigns[at], s.given()[at], s.dice.IntN(4); {
		case roll == 0 && given.Flaw == "":
			c.Flaw = pick(choices["flaw"][1:])
			if slices.ContainsFunc(a.campaigns, func(other sim.CampaignPlan) bool { return other.Flaw == c.Flaw }) {
				continue
			}
		case roll == 1 && given.Team == "":
			c.Team = s.Company.Teams[s.dice.IntN(len(s.Company.Teams))].ID
		case roll == 2 && given.Vector == "":
			c.Vector = pick(choices["vector"])
		case roll == 3 && given.Stealth+given.Haste == 0:
			// It must trade one against the other, or it would simply take the most of both.
			c.Haste = s.dice.IntN(3)
			c.Stealth = 10 * (2 - c.Haste)
		default:
			continue
		}
		if next, err := s.attackerWith(campaigns); err == nil {
			return next
		}
	}
	return a
}
