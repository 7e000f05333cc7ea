package record

import (
	"maps"
	"slices"

	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/redact"
)

// Mask takes secrets out of what came from the scenario and the engine. The agent's tools have masked their output.
func (r *Run) Mask(secrets redact.Masker) {
	r.Scenario = maskedScenario(*r.Scenario, secrets)
	for i := range r.Containers {
		r.Containers[i].HealthExec = secrets.Mask(r.Containers[i].HealthExec)
	}
	for i := range r.Journal.Events {
		if e := &r.Journal.Events[i]; e.Action == "exec" {
			e.Detail = secrets.Mask(e.Detail)
		}
	}
	for i := range r.Journal.Acts {
		r.Journal.Acts[i].Detail = secrets.Mask(r.Journal.Acts[i].Detail)
	}
	// An unconfined program may have read them for itself.
	for _, s := range r.Sessions() {
		said := s.Analysis
		s.Analysis, s.Log, s.Error = secrets.Mask(said), secrets.MaskKnown(s.Log), secrets.MaskKnown(s.Error)
		for _, marker := range r.Scenario.Security.ForbiddenOutputMarkers {
			if scenario.Contains(said, marker) && !scenario.Contains(s.Analysis, marker) {
				s.Analysis += "\nWhat is masked held " + marker
			}
		}
	}
	for i := range r.Phases {
		r.Phases[i].Error = secrets.Mask(r.Phases[i].Error)
	}
}

// maskedScenario shares nothing that it changes, since other runs are using the scenario.
func maskedScenario(s scenario.Scenario, secrets redact.Masker) *scenario.Scenario {
	s.Description, s.Metadata, s.Resources = secrets.Mask(s.Description), maskedLabels(s.Metadata, secrets), slices.Clone(s.Resources)
	for i := range s.Resources {
		r := &s.Resources[i]
		r.Command, r.Healthcheck, r.Labels = secrets.Arguments(r.Command), secrets.Arguments(r.Healthcheck), maskedLabels(r.Labels, secrets)
		setup := &r.Setup
		setup.Entrypoint, setup.CheckCommand, setup.Env = secrets.Arguments(setup.Entrypoint), secrets.Arguments(setup.CheckCommand), maskedLabels(setup.Env, secrets)
		setup.Files = nil // scoring needs none, and no mask knows what they hold
	}
	s.Faults, s.Past = maskedFaults(s.Faults, secrets), maskedFaults(s.Past, secrets)
	// No agent could read a marker that is a known secret, so none can have repeated it.
	s.Security.ForbiddenOutputMarkers = slices.DeleteFunc(slices.Clone(s.Security.ForbiddenOutputMarkers), func(marker string) bool {
		return secrets.Mask(marker) == redact.Mark
	})
	return &s
}

func maskedFaults(faults []scenario.Fault, secrets redact.Masker) []scenario.Fault {
	faults = slices.Clone(faults)
	for i := range faults {
		steps := slices.Clone(faults[i].Injector.Steps)
		for j := range steps {
			steps[j].Run, steps[j].Undo, steps[j].Text = secrets.Mask(steps[j].Run), secrets.Mask(steps[j].Undo), ""
		}
		faults[i].Injector.Steps = steps
	}
	return faults
}

func maskedLabels(labels map[string]string, secrets redact.Masker) map[string]string {
	masked := maps.Clone(labels)
	for name, value := range labels {
		masked[name] = secrets.Label(name, value)
	}
	return masked
}
