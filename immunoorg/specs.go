package immunoorg

// A spec is the one definition of an action. Its schema, help, prompt, checks and rule all come from here.
type spec struct {
	name, help string
	target     Target
	parameter  parameter
	rule       func(*Episode, *Action)

	extraSteps int // that it keeps the defender busy, beyond the first
	cost       int // to the budget of the department that it is done to

	approval        bool
	mayLackApprover bool    // no world needs it, so some have nobody who may approve it
	urgent          bool    // its approver decides on arrival
	disruption      int     // what its approver holds against it
	preparation     int     // steps between approval and effect
	disorder        int     // steps that a restructured department takes to recover
	fixes           flawSet // in its target
	reveals         flawSet // the flaws whose signs a survey looks for
}

type parameter uint8

const (
	noParameter parameter = iota
	stepsParameter
	portParameter
	authoritiesParameter
	flawParameter
)

var parameterNames = [...]string{"", "steps", "port_number", "new_authorities", "organizational_flaw"}

var (
	specs           [kindCount]spec
	approvable      KindSet
	approvableKinds []Kind
	aimedAt         [DepartmentPair + 1]KindSet
	withinBudget    [128]KindSet // the last is over any cost
	kindsByName     = map[string]Kind{}
)

// Rules take an action by pointer, which is much faster than copying it, and never change it.
// They read specs, so Go cannot initialise it in its declaration.
func init() {
	specs = [kindCount]spec{
		Wait: {name: "wait", parameter: stepsParameter, rule: (*Episode).wait,
			help: "let time pass until there is news"},

		BlockPort: {name: "block_port", target: HostTarget, parameter: portParameter, rule: (*Episode).blockPort,
			approval: true, disruption: 10,
			help: "shut the attack's port for a while"},
		IsolateNode: {name: "isolate_node", target: HostTarget, rule: (*Episode).isolate,
			approval: true, urgent: true, disruption: 20,
			help: "freeze any attack fast; host is down until cured"},
		ScanLogs: {name: "scan_logs", target: HostTarget, rule: (*Episode).scanLogs,
			help: "check an alert and name the attack"},
		DeployPatch: {name: "deploy_patch", target: HostTarget, rule: (*Episode).patch,
			approval: true, disruption: 10, preparation: 2,
			help: "fix a weak host"},
		QuarantineTraffic: {name: "quarantine_traffic", target: HostTarget, rule: (*Episode).quarantine,
			approval: true, urgent: true, disruption: 10,
			help: "stop spread for a while, at half service"},
		EscalateAlert: {name: "escalate_alert", rule: (*Episode).conveneWarRoom,
			help: "war room votes on instant approvals"},
		RestoreBackup: {name: "restore_backup", target: HostTarget, rule: (*Episode).restore,
			approval: true, disruption: 20, preparation: 3,
			help: "slow; removes most attacks, but a backdoor only after a snapshot"},
		RotateCredentials: {name: "rotate_credentials", target: HostTarget, rule: (*Episode).rotateCredentials,
			approval: true, disruption: 10, preparation: 1,
			help: "void stolen logins"},
		EnableIDS: {name: "enable_ids", target: HostTarget, rule: (*Episode).enableIDS, cost: 3,
			help: "faster alerts, more noise"},
		SnapshotForensics: {name: "snapshot_forensics", target: HostTarget, rule: (*Episode).snapshot,
			help: "on a compromised host: learn the attack, collect an artefact"},
		StartMigration: {name: "start_migration", target: HostTarget, rule: (*Episode).startMigration, cost: 15,
			approval: true, mayLackApprover: true, disruption: 20,
			help: "rebuild the host's whole tier"},
		DeployHoneypot: {name: "deploy_honeypot", target: HostTarget, rule: (*Episode).deployHoneypot, cost: 5,
			help: "expose the next attacker there"},

		MergeDepartments: {name: "merge_departments", target: DepartmentPair, rule: (*Episode).merge, cost: 40,
			approval: true, mayLackApprover: true, disruption: 30, disorder: 10,
			help: "first absorbs second, ending its silo, bottleneck, kpi_veto, stale_policy"},
		CreateShortcutEdge: {name: "create_shortcut_edge", target: DepartmentPair, rule: (*Episode).createShortcut, cost: 20,
			approval: true, disruption: 15, disorder: 5, fixes: flaws(Silo),
			help: "link them"},
		UpdateApprovalProtocol: {name: "update_approval_protocol", target: DepartmentTarget, parameter: authoritiesParameter,
			rule: (*Episode).grantAuthority, cost: 20, approval: true, disruption: 10, disorder: 3,
			help: "let it approve more actions"},
		SplitDepartment: {name: "split_department", target: DepartmentTarget, rule: (*Episode).split, cost: 30,
			approval: true, disruption: 25, disorder: 8, fixes: flaws(ExcessPrivilege),
			help: "halve it"},
		ReassignAuthority: {name: "reassign_authority", target: DepartmentPair, rule: (*Episode).reassignAuthority, cost: 25,
			approval: true, disruption: 20, disorder: 6, fixes: flaws(Insider),
			help: "move first's permissions to second"},
		AddCrossFunctionalTeam: {name: "add_cross_functional_team", target: DepartmentTarget, rule: (*Episode).addTeam, cost: 25,
			approval: true, disruption: 15, disorder: 6, fixes: flaws(KPIVeto),
			help: "share security's goals"},
		ReduceBureaucracy: {name: "reduce_bureaucracy", target: DepartmentTarget, rule: (*Episode).streamline, cost: 20,
			approval: true, disruption: 15, disorder: 5, fixes: flaws(Bottleneck),
			help: "decide faster"},
		CreateIncidentChannel: {name: "create_incident_channel", target: DepartmentTarget, rule: (*Episode).createIncidentChannel, cost: 10,
			approval: true, disruption: 5, disorder: 2,
			help: "requests reach it at once"},
		RewritePolicy: {name: "rewrite_policy", target: DepartmentTarget, rule: (*Episode).rewritePolicy, cost: 20,
			approval: true, disruption: 15, disorder: 6, fixes: flaws(StalePolicy),
			help: "lower its bar"},
		EstablishDevSecOps: {name: "establish_devsecops", target: DepartmentTarget, rule: (*Episode).addGates, cost: 20,
			approval: true, disruption: 15, disorder: 6, fixes: flaws(UnguardedPipeline),
			help: "gate its changes"},

		QueryBeliefMap: {name: "query_belief_map", rule: (*Episode).queryBeliefMap,
			help: "turn artefacts into leads"},
		CorrelateFailure: {name: "correlate_failure", target: DepartmentTarget, parameter: flawParameter, rule: (*Episode).correlate,
			help: "test a lead and file it for approvers"},
		CheckExecutiveContext: {name: "check_executive_context", rule: (*Episode).checkExecutiveContext, reveals: flaws(KPIVeto),
			help: "read the board's directive"},
		TraceAttackPath: {name: "trace_attack_path", target: HostTarget, rule: (*Episode).trace,
			help: "find the attack's other hosts"},
		AuditPermissions:  {name: "audit_permissions", rule: (*Episode).survey, extraSteps: 1, reveals: flaws(ExcessPrivilege, Insider)},
		MeasureOrgLatency: {name: "measure_org_latency", rule: (*Episode).survey, extraSteps: 1, reveals: flaws(Bottleneck)},
		IdentifySilo:      {name: "identify_silo", rule: (*Episode).survey, extraSteps: 1, reveals: flaws(Silo)},
		TimelineReconstruct: {name: "timeline_reconstruct", rule: (*Episode).reconstructTimeline, extraSteps: 1, reveals: flaws(StalePolicy),
			help: "see whose hosts attacks entered"},
		VulnerabilityScan: {name: "vulnerability_scan", rule: (*Episode).scanForDefects, extraSteps: 1, reveals: flaws(UnguardedPipeline),
			help: "list weak hosts"},
	}
	for k := range kindCount {
		kindsByName[specs[k].name] = k
		if specs[k].approval {
			approvable.add(k)
			approvableKinds = append(approvableKinds, k)
		}
	}
	for k := range kindCount {
		usedFields[k] = specs[k].usedFields()
		aimedAt[specs[k].target].add(k)
		for budget := specs[k].cost; budget < len(withinBudget); budget++ {
			withinBudget[budget].add(k)
		}
	}
}
