package compose

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// A Draft is a scenario that has yet to be proven, with its file.
type Draft struct {
	*scenario.Scenario
	File []byte
}

// Drafts returns a healthy control; then each service stopped, and paused; and each dependency cut off from a
// client whose healthcheck might notice.
func (s *Stack) Drafts() ([]Draft, error) {
	base := scenario.Short{Format: scenario.ShortFormat, Pull: new(false), Services: s.Services}
	var all []scenario.Short
	add := func(id, title string, faults ...scenario.ShortFault) {
		short := base
		short.ID, short.Title, short.Faults = fmt.Sprintf("%.14s.%s", s.Name, id), title, faults
		all = append(all, short)
	}
	isJob := func(name string) bool { return s.Services[name].State == "finished" }
	clientsOf := func(name string) []string { return slices.DeleteFunc(base.Clients(name), isJob) }

	add("healthy", "Nothing is wrong")
	for _, name := range slices.DeleteFunc(slices.Sorted(maps.Keys(s.Services)), isJob) {
		stop := "stop"
		if s.Services[name].Check == scenario.NoCheck {
			stop = "kill" // or it would look like a job that has finished
		}
		add(name+".stopped", name+" is stopped", scenario.ShortFault{Kind: stop, Target: name, MayShow: clientsOf(name)})
		add(name+".paused", name+" is paused", scenario.ShortFault{Kind: "pause", Target: name, MayShow: clientsOf(name)})
		for _, need := range s.Services[name].Needs {
			if isJob(need) || s.Services[name].Check == scenario.NoCheck {
				continue
			}
			others := slices.DeleteFunc(clientsOf(need), func(client string) bool { return client == name })
			add(name+".without-"+need, name+" cannot reach "+need, scenario.ShortFault{Kind: "partition", Target: need, Shows: []string{name}, MayShow: others})
			all[len(all)-1].Patience = "30s" // a check that has not noticed by then does not look
		}
	}

	drafts := make([]Draft, len(all))
	for i, short := range all {
		var err error
		if drafts[i].File, err = yaml.Dump(short); err == nil {
			drafts[i].Scenario, err = scenario.Parse(short.ID+".yaml", drafts[i].File)
		}
		if err != nil {
			return nil, fmt.Errorf("the project makes no valid scenario; leave a service out with --without:\n%w", err)
		}
	}
	return drafts, nil
}
