package scenario

import (
	"cmp"
	_ "embed"
	"maps"
	"slices"
	"sync"

	"go.yaml.in/yaml/v4"
)

//go:embed kinds.yaml
var kindsFile []byte

// A Kind is a sort of fault, with the defaults of the faults that name it.
type Kind struct {
	Defaults        ShortFault `yaml:",inline"`
	About           string
	Stock           bool // only the stock service can have it
	Client          bool // its target must need another service
	HurtsDependency bool `yaml:"hurts_dependency"` // it shows on that service, and not on the target's own clients
	HeldOut         bool `yaml:"held_out"`         // of the training split
}

// Kinds returns the kinds by name.
var Kinds = sync.OnceValue(func() (kinds map[string]Kind) {
	if err := yaml.Load(kindsFile, &kinds, yaml.WithKnownFields()); err != nil {
		panic(err) // the file is part of the program
	}
	return kinds
})

// KindNames lists them in order.
func KindNames() []string { return slices.Sorted(maps.Keys(Kinds())) }

func firstGiven[S ~[]E, E any](lists ...S) S {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

var leftBy = map[string]string{"stop": "exited", "kill": "exited", "pause": "paused", "disconnect": "detached"}

// Complete fills in what a fault of this kind leaves out.
func (k Kind) Complete(f ShortFault) ShortFault {
	d := &k.Defaults
	f.Steps, f.Clue, f.Leaves = firstGiven(f.Steps, d.Steps), cmp.Or(f.Clue, d.Clue), cmp.Or(f.Leaves, d.Leaves)
	for _, step := range slices.Backward(f.Steps) {
		f.Leaves = cmp.Or(f.Leaves, leftBy[step.Docker])
	}
	f.Leaves = cmp.Or(f.Leaves, "unhealthy")
	f.Category, f.Severity = firstGiven(f.Category, d.Category, Words{"reliability"}), firstGiven(f.Severity, d.Severity, Words{"warning"})
	f.Cause, f.Action = firstGiven(f.Cause, d.Cause), firstGiven(f.Action, d.Action, Words{NoAction})
	return f
}

// completed also works out where a fault shows, from who needs whom.
func (s *Short) completed(f ShortFault) ShortFault {
	kind := Kinds()[f.Kind]
	if f = kind.Complete(f); f.Shows != nil {
		return f
	}
	hurt := f.Target
	if needs := s.Services[f.Target].Needs; kind.HurtsDependency && len(needs) > 0 {
		hurt = needs[0]
	}
	for _, name := range append([]string{hurt}, s.Clients(hurt)...) {
		if service := s.Services[name]; name != f.Target && service.isStock() && service.state() == "healthy" && !slices.Contains(f.MayShow, name) {
			f.Shows = append(f.Shows, name)
		}
	}
	return f
}

// Clients returns the services that need one, directly or through others, in order of name.
func (s *Short) Clients(of string) (clients []string) {
	names := slices.Sorted(maps.Keys(s.Services))
	for reached := []string{of}; len(reached) > 0; reached = reached[1:] {
		for _, name := range names {
			if name != of && slices.Contains(s.Services[name].Needs, reached[0]) && !slices.Contains(clients, name) {
				clients, reached = append(clients, name), append(reached, name)
			}
		}
	}
	slices.Sort(clients)
	return clients
}
