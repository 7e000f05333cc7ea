package immunoorg

// A Choice is an action as three small numbers, for learners that read no text.
type Choice struct {
	Kind   Kind
	Target int // a host or a department, if the kind has either
	// Option is the rest: a wait's longest length less one, the place of a port among the host's, a second department, a
	// flaw less one, or the place of an action among those that need approval. It wraps round.
	Option int
}

// Choose returns the action. Where the option makes it illegal, the next option that does not is taken.
func (o *Observation) Choose(c Choice) Action {
	a := Action{Kind: c.Kind, Target: c.Target}
	switch option := max(0, c.Option); {
	case c.Kind == Wait:
		a.Steps = 1 + option
	case c.Kind == BlockPort && c.Target >= 0 && c.Target < len(o.Hosts):
		ports := o.Hosts[c.Target].service.ports
		a.Port = ports[option%len(ports)]
	case c.Kind == CorrelateFailure:
		a.Flaw = Flaw(1 + option%(Flaws-1))
	case searched.Has(c.Kind):
		o.complete(&a, option)
	}
	return a
}

// searched are the actions that need more of a department than that it is active, and does not have them in place.
const searched KindSet = 1<<MergeDepartments | 1<<CreateShortcutEdge | 1<<ReassignAuthority | 1<<UpdateApprovalProtocol | 1<<CreateIncidentChannel

// complete tries the options of a searched action in turn, and reports whether one is possible.
func (o *Observation) complete(a *Action, option int) bool {
	options := 1
	switch {
	case a.Kind == UpdateApprovalProtocol:
		options = len(approvableKinds)
	case specs[a.Kind].target == DepartmentPair:
		options = len(o.Departments)
	}
	if option >= options {
		option %= options
	}
	for range options {
		if a.Kind == UpdateApprovalProtocol {
			a.Authorities = 1 << approvableKinds[option]
		} else if options > 1 {
			a.Secondary = option
		}
		if o.possibleOnDepartment(a) == Legal {
			return true
		}
		if option++; option == options {
			option = 0
		}
	}
	return false
}

// LegalChoices sets, for each target, the kinds that make a legal Choice with it, whatever the option. The slice needs
// room for every host and every department.
func (o *Observation) LegalChoices(byTarget []KindSet) {
	open := allKinds &^ o.busy()
	for k := range approvable.All {
		open &^= k.when(o.approvers[k] == None || len(o.Requests) == maxRequests)
	}
	for i := range byTarget {
		byTarget[i] = open & aimedAt[NoTarget]
	}
	for i := range o.Hosts {
		h := &o.Hosts[i]
		byTarget[i] |= open & aimedAt[HostTarget] & o.Departments[h.Owner].affords() &^ h.inPlace() &^ (afterFinding * KindSet(bit(!h.Compromised)))
	}
	for i := range o.Departments {
		if d := &o.Departments[i]; d.Active {
			byTarget[i] |= open & (aimedAt[DepartmentTarget] | aimedAt[DepartmentPair]) & d.affords() &^ d.inPlace()
		}
	}
	// One kind at a time, the processor predicts its branches.
	for k := range (open & searched).All {
		a := Action{Kind: k}
		for a.Target = range o.Departments {
			if byTarget[a.Target].Has(k) && !o.complete(&a, a.Target+1) {
				byTarget[a.Target] &^= 1 << k
			}
		}
	}
	for i := range o.Requests {
		a := &o.Requests[i].Action
		byTarget[a.Target] &^= 1 << a.Kind
	}
}

func (d *Department) affords() KindSet { return withinBudget[min(d.Budget, len(withinBudget)-1)] }
