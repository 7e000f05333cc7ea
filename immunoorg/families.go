package immunoorg

import (
	"fmt"
	"slices"
	"strings"
)

// A Family is a kind of episode, for testing or teaching one skill. It changes only what is hidden, so a
// seed has the same company in every family.
type Family uint8

// The families.
const (
	Standard            Family = iota // the level's own draw
	ContainmentFamily                 // single attacks one after another, and no flaw
	InsiderFamily                     // one flaw is an insider
	SiloFamily                        // one flaw is a silo
	BoardConflictFamily               // the board always forbids something, and often changes its mind
	StealthFamily                     // attacks raise fewer alerts, and scans miss them more
	NoAttackFamily                    // there are only false alarms
	familyCount
)

// Families is the number of families, Standard included.
const Families = int(familyCount)

var familyNames = [familyCount]string{"standard", "containment", "insider", "silo", "board_conflict", "stealth", "no_attack"}

func (f Family) String() string { return familyNames[f] }

// ParseFamily returns the family with the given name.
func ParseFamily(name string) (Family, error) {
	i := slices.Index(familyNames[:], normal(name))
	if i < 0 {
		return 0, fmt.Errorf("unknown family %.60q; choose one of %s", name, strings.Join(familyNames[:], ", "))
	}
	return Family(i), nil
}

// A campaign is what is fixed of a cause. The seed draws the rest.
type campaign struct {
	department     int
	stealth, haste int
	delay          int // of its first attack
	flaw           Flaw
	vector         Vector
}

// anyCampaign fixes nothing.
var anyCampaign = campaign{department: None, flaw: flawCount, vector: vectorCount}

// campaigns returns how many causes an episode has.
func (c *Config) campaigns() int {
	switch {
	case c.World != nil && len(c.World.campaigns) > 0:
		return len(c.World.campaigns)
	case c.Family == NoAttackFamily:
		return 0
	case c.Family == ContainmentFamily:
		return 2*c.Level - 1
	}
	return max(1, levels[c.Level-1].flaws)
}

func (c *Config) campaign(i int) campaign {
	plan := anyCampaign
	switch {
	case c.World != nil && len(c.World.campaigns) > 0:
		plan = c.World.campaigns[i]
	case c.Family == InsiderFamily && i == 0:
		plan.flaw = Insider
	case c.Family == SiloFamily && i == 0:
		plan.flaw = Silo
	case c.Family == ContainmentFamily:
		plan.delay = i * levels[c.Level-1].waveGap.low
	case c.Family == StealthFamily:
		plan.stealth = MaxStealth
	}
	if c.Level == 1 || c.Family == ContainmentFamily {
		plan.flaw = NoFlaw
	}
	return plan
}

// Check says why a configuration cannot be played.
func (c *Config) Check() error {
	w := c.World
	switch {
	case c.Level < 1 || c.Level > Levels:
		return errNoLevel(c.Level)
	case c.Family >= familyCount:
		return fmt.Errorf("unknown family %d", c.Family)
	case c.Level == 1 && (c.Family == InsiderFamily || c.Family == SiloFamily):
		return fmt.Errorf("level 1 has no flaws; play the family %s from level 2", c.Family)
	case w == nil:
	case w.level != 0 && w.level != c.Level:
		return fmt.Errorf("the world %s is for level %d only", w.name, w.level)
	case len(w.campaigns) > 0 && c.Family != Standard:
		return fmt.Errorf("the world %s has campaigns of its own, so it takes no family", w.name)
	case c.Family == SiloFamily && !w.canHaveSilo(None):
		return fmt.Errorf("the world %s can have no silo, since each team has a channel to every other", w.name)
	}
	return nil
}

// PlayableLevels returns those of some levels at which the world and family can be played. If there are none, it says why.
func (c *Config) PlayableLevels(levels []int) (playable []int, err error) {
	for _, level := range levels {
		at := *c
		at.Level = level
		if unplayable := at.Check(); unplayable == nil {
			playable = append(playable, level)
		} else if err == nil || c.World != nil && c.World.Level() == level {
			err = unplayable
		}
	}
	if len(playable) > 0 {
		return playable, nil
	}
	return nil, err
}
