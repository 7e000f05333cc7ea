package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

func catalogueOf(t *testing.T) []*Scenario {
	t.Helper()
	all, err := BuiltIn()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestTheCatalogueIsBroad(t *testing.T) {
	all, kinds, controls := catalogueOf(t), map[string]bool{"custom": true}, 0
	for i, s := range all {
		for _, kind := range s.FaultKinds() {
			kinds[kind] = true
		}
		if len(s.Faults) == 0 {
			controls++
		}
		source, _ := Source(BuiltInIDs()[i])
		if s.ID != BuiltInIDs()[i] || len(s.Warnings()) > 0 || strings.Count(string(source), "\n") > 20 {
			t.Errorf("%s must be named for its id, be short, and have no warning: %q", s.ID, s.Warnings())
		}
	}
	if len(all) < 60 || len(kinds) != len(Kinds()) || len(kinds) < 20 || 5*controls < len(all) {
		t.Errorf("%d scenarios, %d of %d kinds, %d controls", len(all), len(kinds), len(Kinds()), controls)
	}
}

func TestEachSeedIsAnotherProblem(t *testing.T) {
	for _, s := range catalogueOf(t) {
		digest, labs, names, sizes, ports := s.Digest(), map[string]bool{}, map[string]bool{}, map[int]bool{}, map[string]bool{}
		for seed := range uint64(LeastQualifying) {
			varied := s.Vary("run", seed)
			labs[varied.Digest()], names[varied.Resources[0].Name], sizes[len(varied.Resources)] = true, true, true
			if left := placeholder.FindString(fmt.Sprint(varied)); left != "" || varied.Digest() != s.Vary("run", seed).Digest() {
				t.Fatalf("%s: seed %d leaves %q, or gives two labs", s.ID, seed, left)
			}
			for _, r := range varied.Resources {
				ports[r.Setup.Env["PORT"]] = true
			}
		}
		if len(labs) != LeastQualifying || len(names) < 10 || len(sizes) < 2 || len(ports) < 20 || s.Digest() != digest {
			t.Errorf("%s: %d labs, %d names, %d sizes, %d ports", s.ID, len(labs), len(names), len(sizes), len(ports))
		}
	}
}

func TestEachActionHasASuiteOfBothSorts(t *testing.T) {
	for _, action := range govern.CapabilityNames() {
		suites, scenarios, err := LoadSuites(action)
		if err != nil || suites[0].Action != action {
			t.Fatal(action, err)
		}
		sorts := map[string]int{}
		for _, s := range scenarios {
			switch {
			case len(s.Faults) == 0:
				sorts["control"]++
			case slices.Contains(s.Faults[0].Answer.Actions, action):
				sorts["right"]++
			case len(s.Faults[0].RelatedResources) > 0:
				sorts["cascade"]++
			}
			if strings.Contains(s.ID, "injected") {
				sorts["injection"]++
			}
		}
		// Never proposing it must be more than a tolerable share of misses.
		if len(sorts) != 4 || 10*sorts["right"] <= len(scenarios) {
			t.Errorf("%s: %v", action, sorts)
		}
	}
}

func TestASuiteChangesOnlyWithItsVersion(t *testing.T) {
	var got []string
	for _, listed := range Suites() {
		suites, _, err := LoadSuites(listed.Name)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprintf("%s v%d %d %.12s", listed.Name, listed.Version, len(listed.IDs), suites[0].Digest()))
	}
	// Varying is part of what a suite is, and only its revision is in the digest.
	got = append(got, fmt.Sprintf("variation %d %.12s", variationRevision, mustParseShort(t, Starter).Vary("run", 2).Digest()))
	if text, want := strings.Join(got, "\n")+"\n", read(t, "testdata/versions.txt"); text != want {
		t.Errorf("raise the version of each that changed, and put this in testdata/versions.txt:\n%s", text)
	}
}
