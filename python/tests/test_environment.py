import copy
import gc
import json
import os
import pkgutil
import re
import select
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest
from openenv.core.env_server.types import Observation

import immunoorg
from immunoorg import ImmunoOrgAction, ImmunoOrgEnv, ImmunoOrgEnvironment, ImmunoOrgError, MalformedError

ROOT = Path(__file__).parents[2]
WAIT = {"action_type": "tactical"}
SCAN = {"action_type": "tactical", "tactical_action": "scan_logs", "target": "web-server-00"}


@pytest.fixture(params=["local", "remote"])
def place(request, server):
    return server if request.param == "remote" else {}


def finish(env):
    total, done = 0, False
    while not done:
        observation = env.step(WAIT)
        total, done = total + observation.reward, observation.done
    return total


def test_the_manifests_entry_point_plays_as_eval_does(place, baseline):
    entry_point = re.search(r"^entry_point: (.+)", (ROOT / "openenv.yaml").read_text(), re.M)[1]
    with pkgutil.resolve_name(entry_point)(difficulty=2, seed=42, **place) as env:
        assert env.state.step_count == 0
        for seed in (42, 43):
            first = env.reset()
            assert isinstance(first, Observation)
            assert (first.reward, first.done, len(first.visible_nodes)) == (None, False, 12)
            assert finish(env) == baseline("idle", 2, seed)
            assert (env.state.seed, env.state.done) == (seed, True)
            env.reset(split="test", index=np.int64(3))
            assert env.state.seed == 2**41 + 3


def test_a_typed_action_is_the_same_as_a_dict():
    with ImmunoOrgEnvironment(view="text") as env:
        assert "scan_logs" in env.reset(seed=1).instructions
        typed = env.step(ImmunoOrgAction(**SCAN)).text
        env.reset(seed=1)
        assert env.step(SCAN).text == typed != env.step(WAIT).text


def test_errors_name_their_cause_and_change_nothing(place):
    with ImmunoOrgEnvironment(seed=1, **place) as env:
        with pytest.raises(ImmunoOrgError, match="reset first"):
            env.step(WAIT)
        env.reset()
        with pytest.raises(MalformedError, match="unknown tactical_action"):
            env.step({"action_type": "tactical", "tactical_action": "pray"})
        with pytest.raises(ValueError, match="difficulty is 9"):
            env.reset(difficulty=9)
        assert (env.step(WAIT).step_count, env.state.seed) == (1, 1)


def test_setting_up_wrongly_says_why(server):
    with pytest.raises(MalformedError, match=r"nowhere\.yaml"):
        ImmunoOrgEnvironment(worlds=["nowhere.yaml"]).reset()
    with pytest.raises(ImmunoOrgError, match="401"):
        ImmunoOrgEnvironment(base_url=server["base_url"]).reset()


def test_a_forked_child_and_a_copy_go_on_from_the_same_state(place, forked):
    with ImmunoOrgEnvironment(task="curriculum_levels_1_to_4", **place) as env:
        env.reset()
        env.step(SCAN)
        twin = copy.deepcopy(env)

        def play(env):
            return [finish(env), env.state.seed, env.state.step_count]

        assert forked(lambda: [play(env), env.close()][0]) == play(twin) == play(env)


def children():
    return set(Path(f"/proc/self/task/{os.getpid()}/children").read_text().split())


def test_it_survives_its_process_and_leaves_none():
    gc.collect()
    before, env = children(), ImmunoOrgEnvironment(seed=5)
    env.reset()
    env.step(SCAN)
    (process,) = children() - before
    os.kill(int(process), signal.SIGKILL)
    with pytest.raises(ImmunoOrgError, match="ended"):
        env.step(WAIT)
    assert env.step(WAIT).step_count == 2
    env.close()
    assert children() == before
    env.reset()
    del env
    assert children() == before


def test_an_interrupted_step_was_never_played():
    gc.collect()
    before, env = children(), ImmunoOrgEnvironment(seed=5)
    env.reset()
    (process,) = children() - before
    os.kill(int(process), signal.SIGSTOP)
    os.waitid(os.P_PID, int(process), os.WSTOPPED)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012 - the alarm may come at any point
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        env.step(SCAN)
    with pytest.raises(MalformedError):
        env.reset(difficulty=9)
    after = env.step(MappingProxyType(WAIT))
    assert (after.step_count, env.state.seed) == (1, 5)
    assert "scan_logs" not in after.action_result


def test_its_process_ends_when_python_is_killed():
    script = """
import os, sys
from immunoorg.trl import ImmunoOrgRollout
rollout = ImmunoOrgRollout()
rollout.reset(seed=1)
print(open(f"/proc/self/task/{os.getpid()}/children").read(), flush=True)
os.fork()
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-P", "-c", script], **pipes) as python,
        open(f"/proc/{int(python.stdout.readline())}/fd/2", "rb") as errors,  # it ends with thymus, its only writer
    ):
        assert not select.select([errors], [], [], 0)[0]
        python.kill()
        assert select.select([errors], [], [], 60)[0]
        assert errors.read() == b""


def test_the_typed_client(server):
    headers = {"Authorization": f"Bearer {server['token']}"}
    with ImmunoOrgEnv(base_url=server["base_url"], headers=headers).sync() as client, ImmunoOrgEnvironment() as env:
        assert client.reset(seed=3).observation == env.reset(seed=3)
        result = client.step(ImmunoOrgAction(**SCAN))
        assert result.observation == env.step(SCAN)
        assert result.reward == client.state().cumulative_reward > 0


def shape(schema, definitions):
    """The names, nesting and kinds of a schema's fields, however it is written."""
    if "$ref" in schema:
        return shape(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "properties" in schema:
        return {name: shape(field, definitions) for name, field in schema["properties"].items()}
    if "items" in schema:
        return [shape(schema["items"], definitions)]
    kinds = [option["type"] for option in schema["anyOf"]] if "anyOf" in schema else np.ravel(schema["type"])
    return min(set(kinds) - {"null"})


def test_the_types_are_those_of_the_servers_schema(server):
    request = urllib.request.Request(server["base_url"] + "/schema", headers={"Authorization": "Bearer sesame"})
    with urllib.request.urlopen(request) as reply:
        served = json.load(reply)
    for name, model, stock in (
        ("observation", immunoorg.ImmunoOrgObservation, "reward"),
        ("state", immunoorg.ImmunoOrgState, "episode_id"),
        ("action", ImmunoOrgAction, "parameters"),
    ):
        ours = model.model_json_schema()
        assert shape(ours, ours.get("$defs")) | {stock: 0} == shape(served[name], {}) | {stock: 0}
    for field in ("tactical_action", "strategic_action", "diagnostic_action"):
        assert [*ours["properties"][field]["anyOf"][0]["enum"], None] == served["action"]["properties"][field]["enum"]
