package immunoorg

const preamble = `You defend a company. Keep its hosts up, its secrets in and its people at work until the horizon.
Alerts can be false: scan the host, then cure it. Disrupting a healthy host costs trust.
Actions marked * are requests, decided later. A found compromise, a weak host or a filed lead is evidence; without it they are mostly denied, which costs trust.
From level 2, flaws in departments bring attacks back: get leads from snapshots or surveys, file one with correlate_failure, then fix it.
H is a host as target, D a department, D D adds secondary_target, {} is in parameters, $ is its cost.
`

// StepFormat shows a language model the form of the actions that ParseAction reads.
const StepFormat = `Answer with one JSON action, its name under the key of its type:
{"action_type":"tactical","tactical_action":"scan_logs","target":"HOST_ID"}
{"action_type":"diagnostic","diagnostic_action":"wait","parameters":{"steps":10}}
`

// Instructions returns the rules in brief, for a language model.
func Instructions() string {
	b := text(preamble)
	for k := range kindCount {
		if k == BlockPort || k > BlockPort && k.Type() != (k-1).Type() {
			b = b.s("[").s(k.Type().String()).s("]\n")
		}
		b = b.usage(k).s(": ").s(k.Help()).s("\n")
	}
	return string(b)
}

func (b text) usage(k Kind) text {
	spec := &specs[k]
	b = b.s(spec.name).when(spec.approval, "*").s([...]string{"", " H", " D", " D D"}[spec.target])
	if spec.parameter != noParameter {
		b = b.s(" {").s(parameterNames[spec.parameter]).s("}")
	}
	if spec.cost > 0 {
		b = b.s(" $").int(spec.cost)
	}
	return b
}

// Help says in a few words what an action is for.
func (k Kind) Help() string {
	spec := &specs[k]
	b := text(spec.help)
	list := func(verb, name string, first *bool) {
		if *first {
			b, *first = b.when(len(b) > 0, "; ").s(verb), false
		}
		b = b.s(" ").s(name)
	}
	firstCure, firstFix, firstSign := true, true, true
	for v := range vectorCount {
		if v.Cure() == k {
			list("cures", v.String(), &firstCure)
		}
	}
	for f := Silo; f < flawCount; f++ {
		if spec.fixes.has(f) {
			list("fixes", f.String(), &firstFix)
		}
		if spec.reveals.has(f) {
			list("surveys", f.String(), &firstSign)
		}
	}
	return string(b)
}

// Survey returns the diagnostic that looks for signs of the flaw in every department.
func (f Flaw) Survey() Kind {
	for k := range kindCount {
		if specs[k].reveals.has(f) {
			return k
		}
	}
	return Wait
}
