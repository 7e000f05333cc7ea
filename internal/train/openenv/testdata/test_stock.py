"""The stock OpenEnv package against servers that stock_test.go starts."""

import os
import subprocess
import sys
from pathlib import Path

import httpx
import jsonschema
import pytest
from openenv.core.env_server.mcp_types import CallToolAction
from openenv.core.generic_client import GenericEnvClient
from openenv.core.mcp_client import MCPToolClient
from openenv.validation.parsers.openenv_yaml import OpenEnvYamlParser

SERVER = os.environ["SERVER"]
ROOT = Path(__file__).parents[4]
WAIT = {"action_type": "tactical", "parameters": {"steps": 200}}
CURES = {
    **dict.fromkeys(["sql_injection", "xss", "privilege_escalation"], "deploy_patch"),
    **dict.fromkeys(["credential_stuffing", "lateral_movement", "phishing"], "rotate_credentials"),
    "ddos": "quarantine_traffic",
}


def client(url=SERVER, **options):
    return GenericEnvClient(base_url=url, **options).sync()


def tactical(name, node):
    return {"action_type": "tactical", "tactical_action": name, "target": node["id"]}


def choose(observation):
    asked = {request["target"] for request in observation["pending_approvals"]}
    for node in observation["visible_nodes"]:
        if node["compromised"] and node["id"] not in asked:
            return tactical(CURES.get(node["attack_vector"], "restore_backup"), node)
    for node in observation["visible_nodes"]:
        if node["alerts"]:
            return tactical("scan_logs", node)
    return WAIT


@pytest.mark.parametrize(
    ("task", "level"), [("level1_single_attack", 1), *(("curriculum_levels_1_to_4", n) for n in range(1, 5))]
)
def test_plays_to_the_end(task, level):
    schemas = httpx.get(SERVER + "/schema").json()
    observations = jsonschema.Draft202012Validator(schemas["observation"])
    with client() as env:
        result = env.reset(seed=3, task=task, difficulty=level, episode_id="e1")
        assert result.reward is None
        rewards = []
        while not result.done:
            action = choose(result.observation)
            result = env.step(action)
            rewards.append(result.reward)
            if len(rewards) % 10 == 1:
                jsonschema.validate(action, schemas["action"])
                observations.validate({**result.observation, "reward": result.reward, "done": result.done})
        state = env.state()
    jsonschema.validate(state, schemas["state"])
    assert (state["episode_id"], state["step_count"], state["difficulty_level"]) == ("e1", len(rewards), level)
    assert all(0 <= reward <= 1 for reward in rewards)
    assert sum(rewards) == pytest.approx(state["metrics"]["total_reward"])
    assert state["contained_attacks"] >= 1


def test_text_view_and_fork():
    with client() as env, client() as fork:
        first = env.reset(seed=3, view="text").observation
        jsonschema.validate(first, httpx.get(SERVER + "/schema").json()["observation"])
        assert "scan_logs" in first["instructions"]
        env.step(WAIT)
        assert "Departments:" in fork.reset(seed=3, view="text", actions=[WAIT]).observation["text"]
        assert fork.step(WAIT) == env.step(WAIT)


def test_errors_reach_the_caller_and_the_episode_goes_on():
    with client() as env:
        env.reset(seed=1)
        with pytest.raises(RuntimeError, match=r"pray.*VALIDATION_ERROR"):
            env.step({"action_type": "tactical", "tactical_action": "pray"})
        assert env.step(WAIT).observation["step_count"] == 1


def test_tool_client():
    with MCPToolClient(base_url=SERVER).sync() as env:
        env.reset(seed=3, max_steps=2)
        assert [tool.name for tool in env.list_tools()] == ["act", "observe"]
        assert "Time 1," in env.call_tool("act", action="scan_logs", target="web-server-00")
        last = env.step(CallToolAction(tool_name="act", arguments={"action": "wait"}))
        assert last.done
        assert 0 < last.reward <= 1


def test_a_full_server_says_so():
    with client(os.environ["SMALL_SERVER"]) as first:
        first.reset()
        for _ in range(20):
            with pytest.raises(RuntimeError, match="CAPACITY_REACHED"), client(os.environ["SMALL_SERVER"]) as late:
                late.reset()


def test_token():
    with client(os.environ["GUARDED_SERVER"], headers={"Authorization": "Bearer sesame"}) as env:
        assert not env.reset().done
    with pytest.raises(ConnectionError, match="401"), client(os.environ["GUARDED_SERVER"]) as env:
        env.reset()


def test_validate_url():
    command = [sys.executable, "-m", "openenv.cli", "validate", "--url", SERVER]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "PASS" in run.stdout


def test_the_manifest_declares_what_is_served():
    capabilities = OpenEnvYamlParser().parse(ROOT).capabilities
    tools = httpx.post(SERVER + "/mcp", json={"jsonrpc": "2.0", "method": "tools/list"}).json()["result"]["tools"]
    assert capabilities.declared_tools == [tool["name"] for tool in tools]
    assert capabilities.declared_task_count == {
        split["name"]: httpx.post(SERVER + "/immunoorg/num_tasks", json={"split": split["name"]}).json()["num_tasks"]
        for split in httpx.get(SERVER + "/immunoorg/splits").json()
    }
    assert httpx.get(SERVER + "/openenv.yaml").content == (ROOT / "openenv.yaml").read_bytes()
