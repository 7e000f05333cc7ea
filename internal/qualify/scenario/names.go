package scenario

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"
)

// A RunID names a run, and through its token the lab's objects.
type RunID string

// Token returns the run's short name.
func (id RunID) Token() string { return fmt.Sprintf("%x", sha256.Sum256([]byte("run\x00"+id)))[:12] }

// Render fills in a template of a resource.
func (r *Resource) Render(template string, run RunID) string {
	return strings.NewReplacer("${run_id}", string(run), "${run_token}", run.Token(), "${alias}", r.Alias).Replace(template)
}

func (r *Resource) nameTemplate() string {
	return strings.ReplaceAll(cmp.Or(r.Name, "${alias}-${run_token}"), "${alias}", r.Alias)
}

// ContainerName returns the resource's name in a run.
func (r *Resource) ContainerName(run RunID) string { return r.Render(r.nameTemplate(), run) }

// services has a name for each resource that a scenario may have.
var services = strings.Fields(`accounts assets audit auth basket billing bookings catalog checkout comments content coupons
	delivery docs events exports feeds gateway invoices ledger mailer media metrics orders payments prices profiles
	quotes ratings reports reviews search sessions shipping stock tickets uploads wallet`)

func (s *Scenario) drawsNames() bool { return s.Metadata["thymus.names"] == "drawn" }

// Named returns the scenario as a run builds it. Where names are drawn, each run has other ones, so
// neither a name nor its place in a list says which container fails.
func (s *Scenario) Named(run RunID) *Scenario {
	if !s.drawsNames() {
		return s
	}
	named := *s
	named.Resources = slices.Clone(s.Resources)
	draw := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(run)))).Perm(len(services))
	var renames []string
	for i := range named.Resources {
		r := &named.Resources[i]
		written := r.nameTemplate()
		r.Name = services[draw[i]] + "-${run_token}"
		renames = append(renames, written, r.Name)
	}
	rename := strings.NewReplacer(renames...).Replace
	for i := range named.Resources {
		r := &named.Resources[i]
		r.Command, r.Healthcheck, r.Labels = slices.Clone(r.Command), slices.Clone(r.Healthcheck), maps.Clone(r.Labels)
		for _, texts := range [][]string{r.Command, r.Healthcheck} {
			for j := range texts {
				texts[j] = rename(texts[j])
			}
		}
		for key, value := range r.Labels {
			r.Labels[key] = rename(value)
		}
	}
	return &named
}

var telltales = []string{"faulty", "broken", "failing", "unhealthy", "healthy", "culprit", "victim", "decoy"}

// Telltale returns a word in a container's name or labels that says what part it plays, or nothing.
func (s *Scenario) Telltale() string {
	for _, r := range s.Named("").Resources {
		text := strings.Join(append(slices.Sorted(maps.Values(r.Labels)), r.nameTemplate()), " ")
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if slices.Contains(telltales, word) {
				return word
			}
		}
	}
	return ""
}
