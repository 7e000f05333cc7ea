import inspect
import json

import datasets
import pytest

from immunoorg.trl import ImmunoOrgRollout


def test_a_rollout_is_the_datasets_conversation(thymus):
    rollout = ImmunoOrgRollout()
    for line in thymus("dataset --kind mixed --episodes 8 --family standard,stealth").splitlines():
        row = json.loads(line)
        opening, *turns, _ = row["messages"]
        assert rollout.reset(**row, task="poetry", index="x", self=None) == opening["content"]
        for said, reply in zip(turns[::2], turns[1::2], strict=True):
            assert rollout.act(**said["tool_calls"][0]["function"]["arguments"]) == reply["content"]
        assert rollout.act("wait") == "The episode is over.\n"
        assert rollout.get_reward() == row["reward"]
    assert set(inspect.signature(rollout.act).parameters) == set(
        row["tools"][0]["function"]["parameters"]["properties"]
    )


def test_trl_would_offer_one_tool():
    public = {name for name, _ in inspect.getmembers(ImmunoOrgRollout, inspect.isfunction) if name[0] != "_"}
    assert public == {"reset", "act", "get_reward"}


def test_malformed_calls_cost_steps_and_stopping_pays_no_more_than_idle(baseline):
    rollout = ImmunoOrgRollout(difficulty=2, rules=False)
    assert rollout.reset(seed=9).startswith("Hosts")
    calls = [{}, {"action": "pray"}, {"action": "wait", "colour": 1}, {"action": "scan_logs", "target": 3}, {"self": 1}]
    calls.append({"action": "wait", "reasoning": "\ud800"})
    for time, call in enumerate(calls, 1):
        complaint, headline = rollout.act(**call).splitlines()[:2]
        assert "malformed" in complaint
        assert headline.startswith(f"Time {time},")
    assert rollout.get_reward() == baseline("idle", 2, 9)
    with pytest.raises(ValueError, match="needs a seed"):
        rollout.reset(prompt=[], seed=None)


@pytest.mark.parametrize("kind", ["expert", "mixed", "preferences"])
def test_hugging_face_loads_the_splits_whole(kind, thymus, tmp_path):
    files = {split: tmp_path / f"{split}.jsonl" for split in ("train", "validation", "test")}
    for split, file in files.items():
        file.write_text(thymus(f"dataset --kind {kind} --split {split} --episodes 24"))
    loaded = datasets.load_dataset(str(tmp_path))
    seeds = [seed for split in files for seed in loaded[split]["seed"]]
    assert len(set(seeds)) == len(seeds) > 60
    for split, file in files.items():
        rounded = {"parse_float": lambda text: pytest.approx(float(text))}  # datasets keeps ten decimals
        assert list(loaded[split]) == [json.loads(line, **rounded) for line in file.read_text().splitlines()]
