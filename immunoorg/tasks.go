package immunoorg

import (
	"fmt"
	"slices"
)

// The manifest's tasks.
const (
	SingleAttackTask = "level1_single_attack"
	CurriculumTask   = "curriculum_levels_1_to_4"
)

// TaskAt returns the task that is meant where only a level is named.
func TaskAt(level int) string {
	if level == 1 {
		return SingleAttackTask
	}
	return CurriculumTask
}

// TaskLevels returns the levels that a task is played at. Level 0 asks for all of them.
func TaskLevels(task string, level int) ([]int, error) {
	switch {
	case task != SingleAttackTask && task != CurriculumTask:
		return nil, fmt.Errorf("unknown task %.60q; choose %s or %s", task, SingleAttackTask, CurriculumTask)
	case level < 0 || level > Levels:
		return nil, errNoLevel(level)
	case task == SingleAttackTask && level > 1:
		return nil, fmt.Errorf("%s has level 1 only; for level %d choose the task %s", task, level, CurriculumTask)
	case task == SingleAttackTask:
		return []int{1}, nil
	case level == 0:
		return []int{1, 2, 3, 4}, nil
	}
	return []int{level}, nil
}

func errNoLevel(level int) error {
	return fmt.Errorf("level %d does not exist; choose 1 to %d", level, Levels)
}

// A Split is a named range of seeds. No two overlap.
type Split struct {
	Name  string
	First uint64
	Size  int
}

// TrainingSeeds bounds the seeds that are safe to train on: those below it are in no held-out split.
const TrainingSeeds = 1 << 40

// Splits returns train, validation and test.
func Splits() []Split {
	return []Split{{"train", 0, 100_000}, {"validation", TrainingSeeds, 10_000}, {"test", 2 * TrainingSeeds, 10_000}}
}

// FindSplit returns the split with the given name.
func FindSplit(name string) (Split, error) {
	all := Splits()
	i := slices.IndexFunc(all, func(s Split) bool { return s.Name == name })
	if i < 0 {
		return Split{}, fmt.Errorf("unknown split %.60q; choose train, validation or test", name)
	}
	return all[i], nil
}

// Seed returns the split's seed at an index.
func (s Split) Seed(index int) (uint64, error) {
	if index < 0 || index >= s.Size {
		return 0, fmt.Errorf("index %d is outside the %s split, which has 0 to %d", index, s.Name, s.Size-1)
	}
	return s.First + uint64(index), nil
}

// A Curriculum raises the level after three passes in a row, and lowers it after five failures in a
// row. The zero Curriculum is at level 1.
type Curriculum struct {
	above  int // levels above the first
	streak int // passes if positive, failures if negative
}

// Level returns the level to play next.
func (c *Curriculum) Level() int { return 1 + c.above }

// Record counts a finished episode of the present level.
func (c *Curriculum) Record(m Metrics) {
	if l := &levels[c.above]; m.ThreatsContainedRatio >= l.passRatio && m.TotalReward >= l.passReward {
		c.streak = max(c.streak, 0) + 1
	} else {
		c.streak = min(c.streak, 0) - 1
	}
	switch c.streak {
	case 3:
		*c = Curriculum{above: min(c.above+1, Levels-1)}
	case -5:
		*c = Curriculum{above: max(c.above-1, 0)}
	}
}
