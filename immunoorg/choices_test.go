package immunoorg

import (
	"fmt"
	"testing"
)

// visit shows states of random play, in half of which approvers agree to most things.
func visit(t *testing.T, look func(o *Observation, l Layout)) {
	for n := range 48 {
		e, sampler := begin(t, 1+n%Levels, uint64(n)), NewSampler(uint64(n))
		for layout := e.Layout(); !e.Done(); look(&e.seen, layout) {
			if n/Levels%2 == 0 {
				indulge(e)
			}
			play(t, e, sampler.Draw(&e.seen))
		}
	}
}

func TestTheMaskSaysExactlyWhichChoicesAreLegal(t *testing.T) {
	var allowed, barred KindSet
	visit(t, func(o *Observation, l Layout) {
		legal := make([]KindSet, l.Targets())
		o.LegalChoices(legal)
		allowed, barred = allowed|legal[0], barred|^legal[0]
		for target := range legal {
			for k := range kindCount {
				c := Choice{k, target, (o.Time + target) % l.Options()}
				if refusal := o.Check(o.Choose(c)); legal[target].Has(k) != (refusal == Legal) {
					t.Fatalf("%+v: the mask says %t, and the check: %s", c, legal[target].Has(k), refusal)
				}
			}
		}
	})
	if allowed != allKinds || barred&approvable != approvable {
		t.Errorf("never allowed: %s; never barred: %s", kindList(^allowed), kindList(approvable&^barred))
	}
}

func TestEveryMoveThatRandomPlayDrawsIsAChoice(t *testing.T) {
	sampler := NewSampler(1)
	visit(t, func(o *Observation, l Layout) {
		want := sampler.Draw(o)
		want.trim()
		for option := range l.Options() {
			got := o.Choose(Choice{want.Kind, want.Target, option})
			if got.trim(); got == want {
				return
			}
		}
		t.Fatalf("no option gives %+v", want)
	})
}

func TestTheNumbersAreWhatTheirNamesSay(t *testing.T) {
	features, moved := map[Layout][]Feature{}, map[string]bool{}
	visit(t, func(o *Observation, l Layout) {
		if features[l] == nil {
			features[l] = l.Features()
		}
		numbers := make([]byte, l.Size())
		if o.Numbers(numbers); len(numbers) != len(features[l]) {
			t.Fatalf("%d numbers have %d names", len(numbers), len(features[l]))
		}
		h, d := &o.Hosts[3], &o.Departments[0]
		want := map[string]int{
			"time": o.Time, "requests": len(o.Requests), "phase.containment": int(bit(o.Phase == Containment)),
			"host.3.health": h.Health, "host.3.isolated": int(bit(h.Isolated)),
			"host.3.cure.deploy_patch": int(bit(h.Compromised && h.Vector.Cure() == DeployPatch)),
			"department.0.trust":       d.Trust * int(bit(d.Active)),
		}
		for _, lead := range o.Leads {
			want[fmt.Sprintf("department.%d.lead.%s", lead.Department, lead.Flaw)] = max(0, lead.Weight())
			want[fmt.Sprintf("department.%d.filed.%s", lead.Department, lead.Flaw)] = int(bit(lead.Filed))
		}
		for i, f := range features[l] {
			value, known := want[f.Name]
			if numbers[i] > f.High || known && int(numbers[i]) != value {
				t.Fatalf("%+v is %d, with %d expected", f, numbers[i], value)
			}
			if value > 0 {
				moved[f.Name] = true
			}
		}
	})
	if len(moved) < 30 {
		t.Errorf("only these were ever above 0: %v", moved)
	}
}
