package live

import (
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
)

func TestWhatIsASymptom(t *testing.T) {
	now := time.Now()
	exited := func(code int, change func(*docker.Container)) docker.Container {
		c := docker.Container{Status: "exited", ExitCode: code, FinishedAt: now}
		if change != nil {
			change(&c)
		}
		return c
	}
	restarted := func(times int, ago time.Duration) docker.Container {
		return docker.Container{Status: "running", Running: true, RestartCount: times, StartedAt: now.Add(-ago)}
	}
	marked := func(exitCode int) docker.Container {
		return docker.Container{Status: "running", Health: "unhealthy", Healthcheck: &docker.Healthcheck{Retries: 2}, Probes: []docker.Probe{{ExitCode: exitCode}, {ExitCode: 1}}}
	}
	for name, c := range map[string]struct {
		docker.Container
		how       ending
		isSymptom bool
	}{
		"finished":                   {exited(0, nil), unasked, false},
		"failed":                     {exited(1, nil), unseen, true},
		"gave an error when stopped": {exited(1, nil), asked, false},
		"stopped before Patrol came": {exited(137, nil), unseen, false},
		"killed from outside Docker": {exited(137, nil), unasked, true},
		"out of memory":              {exited(137, func(c *docker.Container) { c.OOMKilled = true }), unseen, true},
		"stopped despite its policy": {exited(1, func(c *docker.Container) { c.RestartPolicy = "always" }), unseen, false},
		"could not be started again": {exited(128, func(c *docker.Container) { c.RestartPolicy, c.StartError = "always", "port is taken" }), unseen, true},
		"failed last week":           {exited(1, func(c *docker.Container) { c.FinishedAt = now.AddDate(0, 0, -7) }), unseen, false},
		"unhealthy":                  {marked(1), unseen, true},
		"only marked so by a pause":  {marked(0), unseen, false},
		"restarted once":             {restarted(1, time.Second), unseen, false},
		"restarts again and again":   {restarted(5, time.Second), unseen, true},
		"did so last month":          {restarted(5, 700*time.Hour), unseen, false},
	} {
		if symptom, _ := symptomOf(&c.Container, c.how, now); (symptom != "") != c.isSymptom {
			t.Errorf("%s: %q", name, symptom)
		}
	}
}
