package immunoorg

// An Outcome is the truth about an episode so far. It is for trainers, and must not reach a player.
type Outcome struct {
	Metrics
	Tracks Tracks
	Ending Ending

	Launched, Contained int // attacks that gained a foothold
	OpenFlaws           int
	Reorganisations     int
}

// Metrics are the manifest's four, and downtime.
type Metrics struct {
	// TimeToContainment is the mean steps from an attack's start to its containment, or to the horizon.
	TimeToContainment float64 `json:"time_to_containment"`
	TotalReward       float64 `json:"total_reward"`
	// OrgEfficiency is the share of its normal work that the organisation gets done, once settled.
	OrgEfficiency float64 `json:"org_efficiency"`
	// ThreatsContainedRatio is 1 where there was no attack.
	ThreatsContainedRatio float64 `json:"threats_contained_ratio"`
	// Downtime is the steps of lost service, summed over hosts.
	Downtime float64 `json:"downtime"`
}

// Tracks are the parts of the total reward.
type Tracks struct {
	Uptime                float64 `json:"uptime"`
	ThreatNeutralization  float64 `json:"threat_neutralization"`
	BureaucracyEfficiency float64 `json:"bureaucracy_efficiency"`
	CodeQuality           float64 `json:"code_quality"`
	PipelineIntegrity     float64 `json:"pipeline_integrity"`
}

// Outcome reports on the episode so far. For one that will not be finished, Settle first.
func (e *Episode) Outcome() Outcome {
	track := func(t int) float64 { return e.reward(e.books.earned[t]) }
	out := Outcome{
		Metrics: Metrics{
			TotalReward: e.reward(e.books.total), OrgEfficiency: float64(e.efficiency(0)) / whole,
			ThreatsContainedRatio: 1, Downtime: float64(e.seen.Downtime) / 100,
		},
		Tracks: Tracks{track(uptimeTrack), track(threatTrack), track(bureaucracyTrack), track(codeTrack), track(pipelineTrack)},
		Ending: e.ending, Launched: e.books.launched, Contained: e.books.contained, Reorganisations: e.books.changes,
	}
	steps := e.books.containmentSteps
	for i := range e.attacks {
		if a := &e.attacks[i]; a.active > 0 {
			steps += e.level.horizon - a.startedAt
		}
	}
	if out.Launched > 0 {
		out.TimeToContainment = float64(steps) / float64(out.Launched)
		out.ThreatsContainedRatio = float64(out.Contained) / float64(out.Launched)
	}
	for i := range e.causes {
		if e.causes[i].open() {
			out.OpenFlaws++
		}
	}
	return out
}
