"""The types of actions, observations and the state. The server's `/schema` describes each field, and a test holds
these to it."""

from typing import Any, Literal, NotRequired, TypedDict

from openenv.core.env_server.types import Action, Observation, State

TacticalAction = Literal[
    "block_port", "isolate_node", "scan_logs", "deploy_patch", "quarantine_traffic", "escalate_alert",
    "restore_backup", "rotate_credentials", "enable_ids", "snapshot_forensics", "start_migration", "deploy_honeypot",
]  # fmt: skip
StrategicAction = Literal[
    "merge_departments", "create_shortcut_edge", "update_approval_protocol", "split_department", "reassign_authority",
    "add_cross_functional_team", "reduce_bureaucracy", "create_incident_channel", "rewrite_policy",
    "establish_devsecops",
]  # fmt: skip
DiagnosticAction = Literal[
    "query_belief_map", "correlate_failure", "check_executive_context", "trace_attack_path", "audit_permissions",
    "measure_org_latency", "identify_silo", "timeline_reconstruct", "vulnerability_scan",
]  # fmt: skip


class ImmunoOrgAction(Action):
    """One move. With no sub-action, it waits."""

    action_type: Literal["tactical", "strategic", "diagnostic"]
    tactical_action: TacticalAction | Literal["wait"] | None = None
    strategic_action: StrategicAction | Literal["wait"] | None = None
    diagnostic_action: DiagnosticAction | Literal["wait"] | None = None
    target: str | None = None
    secondary_target: str | None = None
    parameters: dict[str, Any] | None = None
    reasoning: str | None = None


class Port(TypedDict):
    port_number: int
    protocol: str
    service: str
    status: str


class Node(TypedDict):
    id: str
    name: str
    type: str
    tier: str
    services: list[str]
    criticality: float
    owner: str
    links: list[int]
    ports: list[Port]
    compromised: bool
    compromised_at: int | None
    attack_vector: str | None
    attack_port: NotRequired[int]
    patched: bool
    isolated: bool
    flags: list[str]
    health: float
    availability: float
    alerts: int


class Technique(TypedDict):
    technique: str


class Attack(TypedDict):
    id: str
    vector: str
    target_node: str
    entry_point: str
    severity: float
    stealth: float
    started_at: int
    contained: bool
    contained_at: int | None
    lateral_path: list[str]
    damage_dealt: float
    metadata: Technique


class Log(TypedDict):
    timestamp: int
    severity: str
    source: str
    message: str
    attack_indicator: bool
    indicator_confidence: float


class Kpi(TypedDict):
    name: str
    direction: str
    target_value: float
    weight: float
    current_value: float


class Department(TypedDict):
    id: str
    name: str
    department_type: str
    active: bool
    response_latency: int
    cooperation_threshold: float
    trust_score: float
    headcount: int
    budget: int
    attack_entries: int
    approval_authority: list[str]
    technical_nodes_owned: list[str]
    channels: dict[str, int]
    flags: list[str]
    kpis: list[Kpi]


class Approval(TypedDict):
    id: str
    action_type: str
    action_name: str
    requester: str
    approver: str
    target: str
    status: str
    submitted_at: int
    expected_at: int
    resolved_at: int | None
    urgency: float
    approval_path: list[str]


class Lead(TypedDict):
    flaw: str
    department: str
    partner: NotRequired[str]
    signs: int
    misses: int
    filed: bool


class WarRoom(TypedDict):
    credibility: float
    mandate: bool
    vote_stands_until: int | None
    in_favour: list[str]


class Migration(TypedDict):
    active: bool
    current_phase: NotRequired[str]
    tier: NotRequired[str]


class ImmunoOrgObservation(Observation):
    """The text view has `text` and, at first, `instructions`. The JSON view has the rest."""

    text: str | None = None
    instructions: str | None = None

    current_phase: str
    step_count: int
    sim_time: int
    horizon: int
    threat_level: float
    system_downtime: float
    action_result: str
    action_success: bool
    visible_nodes: list[Node]
    network_health_summary: dict[str, float]
    detected_attacks: list[Attack]
    recent_logs: list[Log]
    alerts: list[str]
    org_nodes: list[Department]
    pending_approvals: list[Approval]
    belief_map: list[Lead]
    directives: list[str]
    board_met: bool
    war_room: WarRoom
    migration_progress: Migration
    artefacts: int
    immune_memory: list[str]


def read_observation(result: dict[str, Any]) -> ImmunoOrgObservation:
    """Trusts the server, since checking its reply would take longer than the step did."""
    return ImmunoOrgObservation.model_construct(**result["observation"], reward=result["reward"], done=result["done"])


class Metrics(TypedDict):
    time_to_containment: float
    total_reward: float
    org_efficiency: float
    threats_contained_ratio: float
    downtime: float


class Tracks(TypedDict):
    uptime: float
    threat_neutralization: float
    bureaucracy_efficiency: float
    code_quality: float
    pipeline_integrity: float


class Reasoning(TypedDict):
    step: int
    action: str
    rationale: str
    truncated: NotRequired[bool]


class ImmunoOrgState(State):
    """Before the first reset it has only `episode_id` and `step_count`."""

    sim_time: int
    task: str
    difficulty_level: int
    family: str
    world: str | None = None
    seed: int
    rules_version: int
    current_phase: str
    threat_level: float
    done: bool
    termination_reason: str
    cumulative_reward: float
    reward_tracks: Tracks
    total_downtime: float
    active_attacks: int
    contained_attacks: int
    open_flaws: int
    org_changes_made: int
    war_room_debates: int
    metrics: Metrics
    reasoning_traces: list[Reasoning]
