package immunoorg

// AppendJSON appends the observation as the JSON object that ObservationSchema describes.
func (e *Episode) AppendJSON(dst []byte) []byte { return text(dst).observation(&e.seen, &e.rows) }

func (b text) observation(o *Observation, rows *rowCache) text {
	b = b.s(`{"current_phase":"`).s(o.Phase.String()).s(`","step_count":`).int(o.Steps).
		s(`,"sim_time":`).int(o.Time).s(`,"horizon":`).int(o.Horizon).
		s(`,"threat_level":`).hundredths(o.Threat).s(`,"system_downtime":`).hundredths(o.Downtime).
		s(`,"action_result":"`).result(o).s(`","action_success":`).bool(o.Result.Refusal == Legal)
	b = b.nodes(o, rows).attacks(o).logs(o, rows).organisation(o, rows).approvals(o).beliefs(o).subsystems(o)
	return b.s(`,"metadata":{}}`)
}

func (b text) nodes(o *Observation, rows *rowCache) text {
	rows.hosts = fit(rows.hosts, len(o.Hosts))
	var health, count [tierCount]int
	b = b.s(`,"visible_nodes":[`)
	for i := range o.Hosts {
		// What changes at every step stays out of the cached part.
		h, key := &o.Hosts[i], o.Hosts[i]
		key.Health, key.Availability, key.Alerts = 0, 0, 0
		b = rows.hosts[i].write(b, &key, func(b text) text { return b.node(o, i) })
		b = b.hundredths(h.Health).s(`,"availability":`).hundredths(h.Availability).s(`,"alerts":`).int(h.Alerts).s(`},`)
		health[h.Tier] += h.Health
		count[h.Tier]++
	}
	b = b.end(']').s(`,"network_health_summary":{`)
	for tier, name := range tierNames {
		if count[tier] > 0 {
			b = b.quoted(name).s(`:`).hundredths(health[tier] / count[tier]).s(`,`)
		}
	}
	return b.end('}')
}

func (b text) node(o *Observation, i int) text {
	h := &o.Hosts[i]
	service := h.service
	b = b.s(`{"id":"`).s(o.HostID(i)).s(`","name":"`).s(service.name).s(`-`).s(h.Tier.String()).s(`-`).int(int(h.place)).
		s(`","type":"`).s(service.kind).s(`","tier":"`).s(h.Tier.String()).s(`","services":["`).s(service.name).
		s(`"],"criticality":`).hundredths(h.Criticality).s(`,"owner":"`).s(o.DepartmentID(h.Owner)).s(`","links":[`)
	for _, to := range o.Links(i) {
		b = b.int(to).s(`,`)
	}
	b = b.end(']').s(`,"ports":[`)
	for _, port := range service.ports {
		status := `","status":"open"},`
		if port == h.BlockedPort {
			status = `","status":"blocked"},`
		}
		b = b.s(`{"port_number":`).int(port).s(`,"protocol":"tcp","service":"`).s(service.name).s(status)
	}
	b = b.end(']')
	if h.Compromised {
		b = b.s(`,"compromised":true,"compromised_at":`).int(h.CompromisedAt).
			s(`,"attack_vector":"`).s(h.Vector.String()).s(`","attack_port":`).int(h.Port)
	} else {
		b = b.s(`,"compromised":false,"compromised_at":null,"attack_vector":null`)
	}
	b = b.s(`,"patched":`).bool(h.Patched).s(`,"isolated":`).bool(h.Isolated).s(`,"flags":[`)
	for _, flag := range hostFlags {
		if flag.set(h) {
			b = b.quoted(flag.name).s(`,`)
		}
	}
	return b.end(']').s(`,"health":`)
}

func (b text) attacks(o *Observation) text {
	b = b.s(`,"detected_attacks":[`)
	for _, c := range o.Cases {
		v := &vectors[c.Vector]
		b = b.s(`{"id":"ATK-`).serial(c.Number).s(`","vector":"`).s(v.name).s(`","target_node":"`).s(o.HostID(c.Host)).
			s(`","entry_point":"`).s(o.Hosts[c.Host].service.name).s(`:`).int(c.Port).
			s(`","severity":`).hundredths(v.severity).s(`,"stealth":`).hundredths(v.stealth).
			s(`,"started_at":`).int(c.OpenedAt).s(`,"contained":`).bool(c.ContainedAt != 0).
			s(`,"contained_at":`).time(c.ContainedAt).s(`,"lateral_path":[`)
		damage := 0
		for i := range o.Hosts {
			if h := &o.Hosts[i]; h.Compromised && h.Vector == c.Vector {
				b, damage = b.quoted(o.HostID(i)).s(`,`), damage+100-h.Health
			}
		}
		b = b.end(']').s(`,"damage_dealt":`).hundredths(damage).s(`,"metadata":{"technique":"`).s(v.technique).s(`"}},`)
	}
	return b.end(']')
}

func (b text) logs(o *Observation, rows *rowCache) text {
	rows.log = fit(rows.log, recentLogs)
	b = b.s(`,"recent_logs":[`)
	for age := range min(recentLogs, len(o.Log)) {
		e := &o.Log[len(o.Log)-1-age]
		b = rows.log[(o.logged-age)%recentLogs].write(b, e, func(b text) text { return b.logEntry(o, e) })
	}
	b = b.end(']').s(`,"alerts":[`)
	for i := o.news; i < len(o.Log); i++ {
		b = b.s(`"`).s(o.subjectID(&o.Log[i])).s(`: `).message(&o.Log[i]).s(`",`)
	}
	return b.end(']')
}

func (b text) logEntry(o *Observation, e *Event) text {
	confidence := 0
	switch e.Kind {
	case Alert:
		confidence = e.Value
	case Found:
		confidence = 100 - falseFindings
	default:
	}
	return b.s(`{"timestamp":`).int(e.Time).s(`,"severity":"`).s(eventSeverities[e.Kind]).s(`","source":"`).s(o.subjectID(e)).
		s(`","message":"`).message(e).s(`","attack_indicator":`).bool(confidence > 0).
		s(`,"indicator_confidence":`).hundredths(confidence).s(`},`)
}

func (b text) organisation(o *Observation, rows *rowCache) text {
	rows.departments = fit(rows.departments, len(o.Departments))
	b = b.s(`,"org_nodes":[`)
	for i := range o.Departments {
		d, key := &o.Departments[i], o.Departments[i]
		key.Trust, key.Budget, key.KPI = 0, 0, 0
		b = rows.departments[i].write(b, &key, func(b text) text { return b.department(o, i, rows.indexed(o)) })
		b = b.hundredths(d.KPI).s(`}],"trust_score":`).hundredths(d.Trust).s(`,"budget":`).int(d.Budget).s(`},`)
	}
	return b.end(']')
}

func (b text) department(o *Observation, i int, index *departmentIndex) text {
	d := &o.Departments[i]
	kind := &o.roster.teams[d.kind]
	b = b.s(`{"id":"`).s(o.DepartmentID(i)).s(`","name":"`).s(kind.name)
	if d.origin == merged {
		b = b.s(" and ").s(o.roster.teams[d.absorbed].name)
	}
	b = b.when(d.origin == splitOff, " II").s(`","department_type":"`).s(kind.key).s(`","active":`).bool(d.Active).
		s(`,"response_latency":`).int(d.Latency).s(`,"cooperation_threshold":`).hundredths(d.Threshold).
		s(`,"headcount":`).int(d.Headcount).s(`,"attack_entries":`).int(d.Entries).
		s(`,"approval_authority":`).kinds(d.Authority).s(`,"technical_nodes_owned":[`)
	for host := range index.hosts.of(i) {
		b = b.quoted(o.HostID(host)).s(`,`)
	}
	b = b.end(']').s(`,"channels":{`)
	for end := range index.channelEnds.of(i) {
		c := &o.Channels[end/2]
		b = b.quoted(o.DepartmentID(c.A + c.B - i)).s(`:`).int(c.Latency).s(`,`)
	}
	b = b.end('}').s(`,"flags":[`)
	for _, flag := range departmentFlags {
		if flag.set(d) {
			b = b.quoted(flag.name).s(`,`)
		}
	}
	return b.end(']').s(`,"kpis":[{"name":"`).s(kind.kpi).s(`","direction":"maximize","target_value":1,"weight":`).
		hundredths(d.KPIWeight).s(`,"current_value":`)
}

func (b text) approvals(o *Observation) text {
	b = b.s(`,"pending_approvals":[`)
	for i := range o.Requests {
		r := &o.Requests[i]
		k := r.Action.Kind
		b = b.s(`{"id":"APR-`).serial(r.Number).s(`","action_type":"`).s(k.Type().String()).s(`","action_name":"`).s(k.String()).
			s(`","requester":"`).s(o.DepartmentID(Security)).s(`","approver":"`).s(o.DepartmentID(r.Approver)).
			s(`","target":"`).s(o.targetID(k, r.Action.Target)).s(`","status":"`).s(r.Status.String()).
			s(`","submitted_at":`).int(r.SubmittedAt).s(`,"expected_at":`).int(r.ExpectedAt).s(`,"resolved_at":`).time(r.ApprovedAt).
			s(`,"urgency":`).hundredths(r.Urgency).s(`,"approval_path":[`).path(o, r.Approver).end(']').s(`},`)
	}
	return b.end(']')
}

func (b text) path(o *Observation, to int) text {
	if to == None {
		return b
	}
	return b.path(o, o.Departments[to].Via).quoted(o.DepartmentID(to)).s(`,`)
}

func (b text) beliefs(o *Observation) text {
	b = b.s(`,"belief_map":[`)
	for _, l := range o.Leads {
		b = b.s(`{"flaw":"`).s(l.Flaw.String()).s(`","department":"`).s(o.DepartmentID(l.Department))
		if l.Partner != None {
			b = b.s(`","partner":"`).s(o.DepartmentID(l.Partner))
		}
		b = b.s(`","signs":`).int(l.Signs).s(`,"misses":`).int(l.Misses).s(`,"filed":`).bool(l.Filed).s(`},`)
	}
	return b.end(']')
}

func (b text) subsystems(o *Observation) text {
	b = b.s(`,"directives":[`)
	if o.Directive != NoDirective {
		b = b.quoted(o.Directive.String())
	}
	w := &o.WarRoom
	b = b.s(`],"board_met":`).bool(o.BoardMet).s(`,"war_room":{"credibility":`).hundredths(w.Credibility).
		s(`,"mandate":`).bool(w.Mandated(o.Time)).s(`,"vote_stands_until":`).time(w.Until).s(`,"in_favour":[`)
	for i, aye := range w.Votes {
		if aye {
			b = b.quoted(warRoomLeadNames[i]).s(`,`)
		}
	}
	b = b.end(']').s(`},"migration_progress":{"active":`).bool(o.Migration.Stage != NotMigrating)
	if m := o.Migration; m.Stage != NotMigrating {
		b = b.s(`,"current_phase":"`).s(m.Stage.String()).s(`","tier":`).quoted(m.Tier.String())
	}
	b = b.s(`},"artefacts":`).int(o.Artefacts).s(`,"immune_memory":[`)
	for v := range vectorCount {
		if o.Memory.Has(v) {
			b = b.quoted(v.String()).s(`,`)
		}
	}
	return b.end(']')
}
