spec_version: 1
name: ImmunoOrg
version: 2.0.0
description: >-
  Incident response for agents. Defend a generated company against attacks from outside and within,
  trace them to flaws in its organisation, and restructure it so that they stop.
category: Cybersecurity/Organizational-Management
tags: [LLM, RL, Cybersecurity, Org-Design, Self-Improvement]
entry_point: immunoorg.environment:ImmunoOrgEnvironment
type: space
port: 8000
environment: {type: openenv, interface: reset/step/state}

tasks:
  - id: level1_single_attack
    description: One moderate incident, to be contained with the least downtime.
  - id: curriculum_levels_1_to_4
    description: Four levels. From the second, attacks return until their cause is fixed.

metrics: [time_to_containment, total_reward, org_efficiency, threats_contained_ratio]

# GET /schema has the full schemas.
action_space:
  format: json
  schema:
    type: object
    required: [action_type]
    properties:
      action_type: {type: string, enum: [tactical, strategic, diagnostic]}
      tactical_action:
        type: string
        enum: [block_port, isolate_node, scan_logs, deploy_patch, quarantine_traffic, escalate_alert,
          restore_backup, rotate_credentials, enable_ids, snapshot_forensics, start_migration, deploy_honeypot]
      strategic_action:
        type: string
        enum: [merge_departments, create_shortcut_edge, update_approval_protocol, split_department,
          reassign_authority, add_cross_functional_team, reduce_bureaucracy, create_incident_channel,
          rewrite_policy, establish_devsecops]
      diagnostic_action:
        type: string
        enum: [query_belief_map, correlate_failure, check_executive_context, trace_attack_path,
          audit_permissions, measure_org_latency, identify_silo, timeline_reconstruct, vulnerability_scan]
      target: {type: string}
      secondary_target: {type: string}
      parameters: {type: object}
      reasoning: {type: string}

observation_space:
  format: json
  fields: [current_phase, step_count, sim_time, threat_level, system_downtime, visible_nodes,
    detected_attacks, recent_logs, org_nodes, pending_approvals]

validation:
  reward: {range: [0, 1], floor_margin: 0.1}
  resources: {cpu: 1, memory_mb: 256, disk_mb: 64, episode_timeout_s: 60}
  capabilities:
    verifier: {kind: reward_channel}
    task_api: true
    declared_tools: [act, observe]
    declared_task_count: {train: 100000, validation: 10000, test: 10000}
  types: {tags: [games]}
  execution: {kind: openenv_ws, dockerfile: Dockerfile, probe_path: deploy/openenv-probe.json}
