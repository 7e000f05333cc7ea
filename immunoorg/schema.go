package immunoorg

import (
	"maps"
	"slices"
)

// A Schema is a JSON Schema (draft 2020-12), ready for encoding/json.
type Schema = map[string]any

func typed(name, description string) Schema { return Schema{"type": name, "description": description} }

func nullable(s Schema) Schema {
	s["type"] = []any{s["type"], "null"}
	if values, ok := s["enum"].([]any); ok {
		s["enum"] = append(values, nil)
	}
	return s
}

func oneOf(names ...string) Schema {
	values := make([]any, len(names))
	for i, name := range names {
		values[i] = name
	}
	return Schema{"type": "string", "enum": values}
}

func listOf(item Schema) Schema { return Schema{"type": "array", "items": item} }

// record describes an object that has the given fields and no others.
func record(fields Schema, optional ...string) Schema {
	required := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool { return slices.Contains(optional, name) })
	return Schema{"type": "object", "properties": fields, "required": required, "additionalProperties": false}
}

func moveSchema(required string, fields Schema) Schema {
	fields["target"], fields["secondary_target"] = Schema{"type": "string"}, Schema{"type": "string"}
	fields["reasoning"] = Schema{"type": "string"}
	fields["parameters"] = Schema{"type": "object", "properties": Schema{
		parameterNames[stepsParameter]:       Schema{"type": "integer", "minimum": 1},
		parameterNames[portParameter]:        Schema{"type": "integer", "minimum": 1},
		parameterNames[flawParameter]:        oneOf(flawNames[1:]...),
		parameterNames[authoritiesParameter]: listOf(Schema{"type": "string"}),
	}}
	return Schema{"type": "object", "properties": fields, "required": []string{required}, "additionalProperties": false}
}

// ActionSchema describes what ParseAction reads.
func ActionSchema() Schema {
	fields := Schema{"action_type": oneOf(actionTypeNames[:]...), "metadata": Schema{"type": "object"}}
	for t, key := range subActionKeys {
		fields[key] = nullable(oneOf(ActionType(t).Kinds().names()...))
	}
	s := moveSchema("action_type", fields)
	for _, key := range []string{"target", "secondary_target", "reasoning", "parameters", "metadata"} {
		nullable(fields[key].(Schema))
	}
	s["title"], s["description"] = "ImmunoOrgAction", Instructions()+StepFormat
	return s
}

// ToolSchema describes what ParseCall reads. It is short, because a model pays for it in every prompt.
func ToolSchema() Schema { return moveSchema("action", Schema{"action": oneOf(allKinds.names()...)}) }

func share(description string) Schema {
	return Schema{"type": "number", "minimum": 0, "maximum": 1, "description": description}
}

func words(description string) Schema   { return typed("string", description) }
func count(description string) Schema   { return typed("integer", description) }
func yesOrNo(description string) Schema { return typed("boolean", description) }

func vectorSchema() Schema { return oneOf(vectorNames()...) }

// ObservationSchema describes what AppendJSON writes.
func ObservationSchema() Schema {
	s := record(Schema{
		"current_phase":          oneOf(phaseNames[:]...),
		"step_count":             count("actions played"),
		"sim_time":               count("steps of simulated time"),
		"horizon":                count("the sim_time at which the episode ends at the latest"),
		"threat_level":           share("from what has been found, never from the truth"),
		"system_downtime":        typed("number", "steps of lost service, summed over hosts"),
		"action_result":          words("what came of the last action at once"),
		"action_success":         yesOrNo("false after an illegal move"),
		"visible_nodes":          listOf(nodeSchema()),
		"network_health_summary": Schema{"type": "object", "additionalProperties": share("a tier's mean health")},
		"detected_attacks":       listOf(caseSchema()),
		"recent_logs":            listOf(logSchema()),
		"alerts":                 listOf(words("an event since the last action began")),
		"org_nodes":              listOf(departmentSchema()),
		"pending_approvals":      listOf(requestSchema()),
		"belief_map": listOf(record(Schema{
			"flaw": oneOf(flawNames[1:]...), "department": words("where"), "partner": words("the other side of a silo"),
			"signs": count("checks that saw it"), "misses": count("later checks that did not"), "filed": yesOrNo("by correlate_failure"),
		}, "partner")),
		"directives": listOf(oneOf(directiveNames[1:]...)),
		"board_met":  yesOrNo("since check_executive_context last read directives"),
		"war_room": record(Schema{
			"credibility": share("with the leads"), "mandate": yesOrNo("a tactical request made now is approved at once"),
			"vote_stands_until": nullable(count("of the last vote")), "in_favour": listOf(oneOf(warRoomLeadNames[:]...)),
		}),
		"migration_progress": record(Schema{
			"active": yesOrNo("a tier is being rebuilt"), "current_phase": oneOf(stageNames[1:]...), "tier": oneOf(tierNames[:]...),
		}, "current_phase", "tier"),
		"artefacts":     count("waiting for query_belief_map"),
		"immune_memory": listOf(vectorSchema()),
		"metadata":      typed("object", "always empty"),
	})
	s["title"] = "ImmunoOrgObservation"
	return s
}

func nodeSchema() Schema {
	var flags []string
	for _, flag := range hostFlags {
		flags = append(flags, flag.name)
	}
	return record(Schema{
		"id": words("what actions name it by"), "name": words("for people"), "tier": oneOf(tierNames[:]...),
		"type":     oneOf(server[0].kind, api[0].kind, database[0].kind, firewall[0].kind, loadBalancer[0].kind, endpoint[0].kind),
		"services": listOf(words("what it runs")), "criticality": share("its weight in the business"),
		"owner": words("a department"), "links": listOf(count("the place in visible_nodes of a host that an attacker can reach from here")),
		"ports": listOf(record(Schema{
			"port_number": count("for block_port"), "protocol": oneOf("tcp"), "service": words("what listens"), "status": oneOf("open", "blocked"),
		})),
		"compromised": yesOrNo("found so by an inspection, which may be wrong"), "compromised_at": nullable(count("when it was found")),
		"attack_vector": nullable(vectorSchema()), "attack_port": count("the way in, while compromised"),
		"patched": yesOrNo("harder to spread to"), "isolated": yesOrNo("down until cured"), "flags": listOf(oneOf(flags...)),
		"health": share("as monitored"), "availability": share("health, less what the defender has shut off"),
		"alerts": count("since it was last inspected"),
	}, "attack_port")
}

func caseSchema() Schema {
	return record(Schema{
		"id": words("ATK- and six hex digits"), "vector": vectorSchema(), "target_node": words("where it was first found"),
		"entry_point": words("service:port"), "severity": share("typical of the vector"), "stealth": share("typical of the vector"),
		"started_at": count("when it was first found"), "contained": yesOrNo("as far as is known"), "contained_at": nullable(count("when")),
		"lateral_path": listOf(words("a host known to be held")), "damage_dealt": typed("number", "health missing from those hosts"),
		"metadata": record(Schema{"technique": words("MITRE ATT&CK id")}),
	})
}

func logSchema() Schema {
	return record(Schema{
		"timestamp": count("sim_time"), "severity": oneOf("info", "warning", "error", "critical", "alert"),
		"source": words("a host, a department or organisation"), "message": words("what happened"),
		"attack_indicator": yesOrNo("an alert or a finding, true or false"), "indicator_confidence": share("the sensor's own"),
	})
}

func departmentSchema() Schema {
	var flags []string
	for _, flag := range departmentFlags {
		flags = append(flags, flag.name)
	}
	return record(Schema{
		"id": words("what actions name it by"), "name": words("for people"), "department_type": words("its id as it was founded, without dept-"),
		"active": yesOrNo("false once absorbed"), "response_latency": count("steps to decide"),
		"cooperation_threshold": share("the evidence and trust that it wants"), "trust_score": share("in the defender"),
		"headcount": count("its weight in the organisation's work"), "budget": count("left for actions done to it or its hosts"),
		"attack_entries":     count("found attacks that timeline_reconstruct traced to its hosts"),
		"approval_authority": listOf(oneOf(approvable.names()...)), "technical_nodes_owned": listOf(words("a host")),
		"channels": Schema{"type": "object", "additionalProperties": count("steps to reach that department")},
		"flags":    listOf(oneOf(flags...)),
		"kpis": listOf(record(Schema{
			"name": words("its goal"), "direction": oneOf("maximize"), "target_value": share("always 1"),
			"weight": share("how much it minds disruption"), "current_value": share("falls as it approves disruption"),
		})),
	})
}

func requestSchema() Schema {
	return record(Schema{
		"id": words("APR- and six hex digits"), "action_type": oneOf(actionTypeNames[:Diagnostic]...), "action_name": oneOf(approvable.names()...),
		"requester": words("the security department"), "approver": words("a department"), "target": words("a host or department"),
		"status": oneOf(statusNames[:]...), "submitted_at": count("sim_time"), "expected_at": count("of the decision, by the org chart"),
		"resolved_at": nullable(count("when it was approved")), "urgency": share("the threat level when it was made"),
		"approval_path": listOf(words("a department on the way")),
	})
}

// DirectiveSchema describes what ParseDirective reads.
func DirectiveSchema() Schema { return oneOf(directiveNames[:]...) }
