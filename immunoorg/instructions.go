package immunoorg

const preamble = `You defend a company. Keep its hosts up, its secrets in and its people at work until the horizon.
Alerts can be false: scan the host, then cure it. Disrupting a healthy host costs trust.
Actions marked * are requests: a department decides later, on evidence and trust.
From level 2, flaws in departments bring attacks back: survey, correlate_failure to file a lead, then fix it.
`

// Instructions returns the rules in brief, for a language model.
func Instructions() string {
	b := text(preamble).s("Actions (H host, D department):\n")
	for k := range kindCount {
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
