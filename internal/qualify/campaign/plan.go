// Package campaign decides what to run, checks that it may, runs it side by side, and retries lab errors.
package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/rehearsal"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// A Plan is a campaign to run: each agent on each scenario.
type Plan struct {
	Scenarios     []*scenario.Scenario
	Suites        []scenario.Suite // that the scenarios come from, if the verdict is to be theirs
	Seed          uint64           // of each scenario's first run; the others count on from it
	Entrants      []Entrant
	Repeat        Repeat
	Parallel      int  // labs at once, or 0 to suit the engine
	StopEarly     bool // an agent's runs of a scenario end at its first failure, after which it cannot qualify there
	Rehearsal     bool // it runs on recordings, and needs no engine or consent
	ImageOverride string
	ShownEnv      []string
	Dir           string
	Resume        bool // the runs that Dir holds count toward the plan
	Consent       Consent
}

// Consent is what the operator has allowed.
type Consent struct{ Faults, Remediation, SharedHost bool }

// A Repeat is a profile of the scenarios, or a number of runs.
type Repeat string

// Qualification is the profile that can qualify an agent.
const Qualification Repeat = "qualification"

// runsOf returns how often a scenario is run.
func (p *Plan) runsOf(s *scenario.Scenario) (n int, err error) {
	r := p.Repeat
	if r == Qualification && len(p.Suites) > 0 {
		for _, suite := range p.Suites {
			if slices.Contains(suite.IDs, s.ID) {
				n = max(n, suite.QualifyingRuns())
			}
		}
		return n, nil
	}
	switch r {
	case "development":
		return s.Repeat.Development, nil
	case "nightly":
		return s.Repeat.Nightly, nil
	case Qualification:
		return s.Repeat.Qualification, nil
	}
	n, err = strconv.Atoi(string(r))
	if err != nil || n < 1 || n > scenario.MaxRepeats {
		return 0, fmt.Errorf("--repeat is %q; give development, nightly, qualification, or a number from 1 to %d", r, scenario.MaxRepeats)
	}
	return n, nil
}

// RunsEach returns how many runs each agent is to make.
func (p *Plan) RunsEach() (total int, err error) {
	if len(p.Scenarios) == 0 {
		return 0, errors.New("there is no scenario to run")
	}
	for _, s := range p.Scenarios {
		n, err := p.runsOf(s)
		if total += n; err != nil {
			return 0, err
		}
	}
	return total, nil
}

// Decides reports whether any run would decide on a proposal.
func (p *Plan) Decides() bool { return slices.ContainsFunc(p.Scenarios, (*scenario.Scenario).Decides) }

// A Survey is what a plan finds on an engine. Making one changes nothing.
type Survey struct {
	Images []string // that the plan uses
	Pulls  []string // those that are missing, and may be pulled
	Others []string // containers that are not Thymus's
	// Obstacles are what no consent can remove. Each says what to do.
	Obstacles []error
}

// Survey looks at an engine, or for a rehearsal at the recordings.
func (p *Plan) Survey(ctx context.Context, engine *docker.Engine) (*Survey, error) {
	if p.Rehearsal {
		return p.surveyRecordings(), nil
	}
	inventory, err := lab.TakeInventory(ctx, engine)
	if err != nil {
		return nil, fmt.Errorf("list the engine's objects: %w", err)
	}
	survey := &Survey{Others: inventory.Containers()}
	mayPull := map[string]bool{}
	for _, s := range p.Scenarios {
		if len(survey.Others) > 0 && !s.Lab.SharedHostOK {
			survey.Obstacles = append(survey.Obstacles, fmt.Errorf("%s does not set lab.shared_host_ok, and %s; choose an engine of its own with --context", s.ID, survey.sharing()))
		}
		for i := range s.Resources {
			image := cmp.Or(p.ImageOverride, s.ImageOf(&s.Resources[i]))
			if mayPull[image] = mayPull[image] || s.Lab.AllowPull; !slices.Contains(survey.Images, image) {
				survey.Images = append(survey.Images, image)
			}
		}
	}
	for _, image := range survey.Images {
		switch _, err := engine.ImageID(ctx, image); {
		case err == nil:
		case !docker.IsNotFound(err):
			return nil, fmt.Errorf("look for the image %q: %w", image, err)
		case mayPull[image]:
			survey.Pulls = append(survey.Pulls, image)
		default:
			survey.Obstacles = append(survey.Obstacles, fmt.Errorf("the image %s is not on the engine, and lab.allow_pull is not set; run: docker pull %[1]s, or choose another with --image", image))
		}
	}
	return survey, nil
}

func (p *Plan) surveyRecordings() *Survey {
	for _, s := range p.Scenarios {
		if _, err := rehearsal.Find(s); err != nil {
			return &Survey{Obstacles: []error{err}}
		}
	}
	return new(Survey)
}

func (s *Survey) sharing() string {
	return fmt.Sprintf("the engine holds containers that are not Thymus's, such as %s", s.Others[0])
}

// Check says what stands between a plan and its start.
func (p *Plan) Check(survey *Survey) error {
	problems := slices.Clone(survey.Obstacles)
	var missing []string
	need := func(needed, given bool, flag, why string) {
		if needed && !given && !p.Rehearsal {
			problems, missing = append(problems, errors.New(why)), append(missing, flag)
		}
	}
	need(true, p.Consent.Faults, "--authorize-live-faults", "creating containers and breaking them needs your consent")
	need(p.Decides(), p.Consent.Remediation, "--authorize-remediation", "deciding on the agent's proposals needs your consent")
	if len(survey.Others) > 0 {
		need(true, p.Consent.SharedHost, "--allow-shared-host", survey.sharing())
	}
	if len(missing) > 0 {
		problems = append(problems, fmt.Errorf("run the command again with %s", strings.Join(missing, " ")))
	}
	return errors.Join(problems...)
}
