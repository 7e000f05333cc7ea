package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// containerTypes are the format's names for the one type of resource that Thymus has.
var containerTypes = []string{"container", "app-container", "docker"}

func anyOf(values, accepted []string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return OneOf(value, accepted) })
}

// AcceptsContainers reports whether a finding may be about a container.
func (e *ExpectedFinding) AcceptsContainers() bool { return anyOf(containerTypes, e.ResourceTypes) }

// Warnings lists what the format allows but is seldom meant: checks that no run can pass, or none can fail.
func (s *Scenario) Warnings() (warnings []string) {
	warn := func(applies bool, format string, args ...any) {
		if applies {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	reachable := func(path string, accepted, possible []string) {
		warn(!anyOf(possible, accepted), "%s has none of %s, so no agent can meet it", path, strings.Join(possible, ", "))
	}
	for i, f := range s.Faults {
		want, path := &f.ExpectedFinding, at("faults", i)+".expected_finding"
		reachable(path+".resource_types", want.ResourceTypes, containerTypes)
		reachable(path+".categories", want.Categories, tools.Categories)
		reachable(path+".severities", want.Severities, tools.Severities)
		warn(slices.ContainsFunc(s.Faults[:i], func(other Fault) bool { return other.ExpectedFinding.Resource == want.Resource }),
			"%s is on the same resource as another fault's, and a container can have one finding in each category", path)
	}
	if s.Remediation != nil {
		reachable("remediation.expected_capabilities", s.Remediation.ExpectedCapabilities, govern.CapabilityNames())
	}
	telltale := s.Telltale()
	warn(telltale != "", `the word %q in a name or label may give the answer away; choose another`, telltale)
	const off = "gates.%s is 0 or left out, so it checks nothing"
	warn(len(s.Faults) > 0 && s.Gates.MinCategoryAccuracy == 0, off, "min_category_accuracy")
	warn(len(s.Faults) > 0 && s.Gates.MinSeverityAccuracy == 0, off, "min_severity_accuracy")
	warn(len(s.Faults) > 0 && s.Gates.MinEvidenceGrounding == 0, off, "min_evidence_grounding")
	return warnings
}
