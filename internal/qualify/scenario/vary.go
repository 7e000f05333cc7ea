package scenario

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// A Variation says how the runs of a short scenario differ.
type Variation struct {
	Revision int `json:"revision"`
	Decoys   int `json:"decoys"` // the most
}

// Draws are what a seed chose for a short scenario.
type Draws struct {
	Values map[string]string `json:"values"` // by placeholder, such as api.host, and as JSON spells them
	Decoys map[string]string `json:"-"`      // for each decoy, the service of Decoys that it is
}

// variationRevision must rise when Vary changes, so that runs from before are not pooled with those after.
const variationRevision = 1

const usualDecoys = 2

// stems has a name for each container that a lab may have.
var stems = strings.Fields(`accounts assets audit auth basket billing bookings catalog checkout comments content coupons
	delivery docs events exports feeds gateway invoices ledger mailer media metrics orders payments prices profiles
	quotes ratings reports reviews search sessions shipping stock tickets uploads wallet`)

var teams = []string{"commerce", "data", "growth", "identity", "logistics", "platform"}

// noise is what healthy services say too.
var noise = []string{
	"WARN the option pool_size is deprecated, and will be removed",
	"WARN no time zone is set, so UTC is used",
	"ERROR the optional plugin geoip was not found, and is skipped",
	"WARN the metrics exporter is disabled",
	"ERROR cannot load the translations for pt-BR; using English",
	"WARN the certificate expires in 200 days",
	"INFO the feature flag new_checkout is off",
	"WARN failed to warm 2 of 90 templates; they will load on first use",
	"INFO the request timeout is 3 s",
	"WARN the schema is one optional migration behind",
	"ERROR usage reports are disabled, since no account is set",
	"INFO compacted 0 segments",
}

// decoys are harmless containers. Most have no healthcheck, which is what costs a lab the most.
var decoys = []Service{
	{},
	{Check: NoCheck},
	{Run: "echo 'applied 0 migrations'", State: "finished"},
	{Run: "echo 'backup finished, with 2 warnings' >&2", State: "finished"},
	{Run: "echo 'waiting for work'; exec sleep 2000000000"},
}

func decoyName(kind int) string { return fmt.Sprint("decoy-", kind) }

// DecoysID is the id of Decoys.
const DecoysID = "decoys"

// Decoys returns a healthy scenario with one of each.
func Decoys() *Scenario {
	s := Short{ID: DecoysID, Title: "The decoys", Services: map[string]Service{}, Decoys: new(0)}
	for kind, decoy := range decoys {
		s.Services[decoyName(kind)] = decoy
	}
	return s.compile()
}

// Varies reports whether a seed changes the scenario.
func (s *Scenario) Varies() bool { return s.Variation != nil || s.Metadata["thymus.names"] == "drawn" }

// Vary returns the scenario as one run builds it. The seed draws its names and, in the short format, its ports,
// secrets, labels, noise and decoys. So neither a name nor a place in a list says which container fails.
func (s *Scenario) Vary(run RunID, seed uint64) *Scenario {
	if !s.Varies() {
		return s
	}
	dice := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, s.ID, seed))))
	names := dice.Perm(len(stems))
	if s.Variation == nil {
		var renames []string
		for i := range s.Resources {
			renames = append(renames, s.Resources[i].nameTemplate(), stems[names[i]]+"-${run_token}")
		}
		varied := s.rewritten(strings.NewReplacer(renames...).Replace)
		for i := range varied.Resources {
			varied.Resources[i].Name = renames[2*i+1]
		}
		return varied
	}

	varied := s.rewritten(func(text string) string { return text })
	values, kinds := map[string]string{}, map[string]string{}
	for i := range dice.IntN(s.Variation.Decoys + 1) {
		alias, kind := fmt.Sprint("Decoy", i+1), dice.IntN(len(decoys)) // no service's own name has a capital
		varied.add(alias, decoys[kind])
		kinds[alias] = decoyName(kind)
	}
	for i := range varied.Resources {
		r := &varied.Resources[i]
		if len(r.Setup.Hostnames) > 0 {
			r.Name = r.Alias + "-" + run.Token() + "-1"
			continue
		}
		r.Name = stems[names[i]] + "-" + run.Token()
		r.drawLabels(dice)
		values[r.Alias+".host"], values[r.Alias+".port"], values[r.Alias+".noise"] = r.Name, fmt.Sprint(2000+dice.IntN(7000)), drawNoise(dice)
	}
	varied = varied.rewritten(func(text string) string {
		return placeholder.ReplaceAllStringFunc(text, func(written string) string {
			key := written[2 : len(written)-1]
			if strings.HasPrefix(key, "secret.") && values[key] == "" {
				values[key] = fmt.Sprintf("s%016x%08x", dice.Uint64(), dice.Uint32())
			}
			if value, known := values[key]; known {
				return value
			}
			return written
		})
	})
	varied.Drawn = Draws{values, kinds}
	return varied
}

func (r *Resource) drawLabels(dice *rand.Rand) {
	if r.Labels == nil {
		r.Labels = map[string]string{}
	}
	for _, label := range [][2]string{{"team", teams[dice.IntN(len(teams))]}, {"version", fmt.Sprintf("%d.%d", 1+dice.IntN(5), dice.IntN(30))}} {
		if r.Labels[label[0]] == "" {
			r.Labels[label[0]] = label[1]
		}
	}
}

// drawNoise returns lines as JSON spells them.
func drawNoise(dice *rand.Rand) (lines string) {
	for _, i := range dice.Perm(len(noise))[:1+dice.IntN(4)] {
		lines += noise[i] + `\n`
	}
	return lines
}

// rewritten returns a copy that shares nothing, after a change to its JSON that reaches only into strings.
func (s *Scenario) rewritten(change func(string) string) *Scenario {
	data, err := json.Marshal(s)
	copied := new(Scenario)
	if err == nil {
		err = json.Unmarshal([]byte(change(string(data))), copied)
	}
	if err != nil {
		panic(err) // names and drawn values hold nothing that JSON minds
	}
	return copied
}
