package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/worlds"
)

// A selection is the flags that say which kinds of episode a command plays.
type selection struct {
	task     string
	level    int
	families []string
	worlds   []string
}

func worldFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringArrayVar(into, "world", nil, "play your own company from this YAML file, or each in this folder; repeat for several")
}

// configs returns each combination that can be played, with no seed. It fails if a world has none.
func (s *selection) configs(cmd *cobra.Command) (all []immunoorg.Config, err error) {
	if cmd.Flags().Changed("level") && s.level == 0 {
		return nil, fmt.Errorf("level 0 does not exist; choose 1 to %d", immunoorg.Levels)
	}
	levels, err := immunoorg.TaskLevels(cmp.Or(s.task, immunoorg.CurriculumTask), s.level)
	families, errFamilies := s.parseFamilies()
	companies, errWorlds := worlds.Load(s.worlds...)
	if err := errors.Join(err, errFamilies, errWorlds); err != nil {
		return nil, err
	}
	if len(companies) == 0 {
		companies = []*immunoorg.World{nil}
	}
	for _, world := range companies {
		var ofWorld []immunoorg.Config
		var unplayable error
		for _, family := range families {
			playable, err := (&immunoorg.Config{World: world, Family: family}).PlayableLevels(levels)
			unplayable = cmp.Or(unplayable, err)
			for _, level := range playable {
				ofWorld = append(ofWorld, immunoorg.Config{World: world, Level: level, Family: family})
			}
		}
		if len(ofWorld) == 0 {
			return nil, unplayable
		}
		slices.SortStableFunc(ofWorld, func(a, b immunoorg.Config) int { return a.Level - b.Level })
		all = append(all, ofWorld...)
	}
	return all, nil
}

// config returns the only combination, at the lowest level that can be played.
func (s *selection) config(cmd *cobra.Command) (immunoorg.Config, error) {
	all, err := s.configs(cmd)
	if err != nil {
		return immunoorg.Config{}, err
	}
	for _, other := range all {
		if other.World != all[0].World || other.Level == all[0].Level && other.Family != all[0].Family {
			return immunoorg.Config{}, errors.New("this plays one kind of episode; give one world and one family")
		}
	}
	return all[0], nil
}

func (s *selection) parseFamilies() (families []immunoorg.Family, err error) {
	for _, name := range s.families {
		if name == "all" {
			for f := range immunoorg.Family(immunoorg.Families) {
				families = append(families, f)
			}
			continue
		}
		f, err := immunoorg.ParseFamily(name)
		if err != nil {
			return nil, fmt.Errorf("%w, or all", err)
		}
		families = append(families, f)
	}
	if len(families) == 0 {
		families = []immunoorg.Family{immunoorg.Standard}
	}
	return families, nil
}

// heldOut returns the first seed of a split that has enough of them.
func heldOut(name string, episodes int) (uint64, error) {
	split, err := immunoorg.FindSplit(name)
	if err == nil && episodes > split.Size {
		err = fmt.Errorf("the %s split has %d seeds; lower --episodes", split.Name, split.Size)
	}
	return split.First, err
}

func atLeast(least int, flag string, value int) error {
	if value < least {
		return fmt.Errorf("--%s is %d; it must be at least %d", flag, value, least)
	}
	return nil
}
