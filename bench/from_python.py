"""Prints the steps a second of one of the package's interfaces, for `go run ./bench`.

The arguments are `vector LEVEL SIZE`, `gym LEVEL`, `json LEVEL`, `text LEVEL` or `world FILE`, and then seconds.
"""

import random
import sys
import time
from collections.abc import Iterator

import numpy as np

import immunoorg
from immunoorg.gym import ImmunoOrgGymEnv, ImmunoOrgVectorEnv


def vector(level: int, size: int) -> Iterator[int]:
    """Plays the first legal one of four random actions. A step that only resets is not counted."""
    envs, dice, rows = ImmunoOrgVectorEnv(size, level), np.random.default_rng(), np.arange(size)
    (_, info), resets = envs.reset(), 0
    limits = (*info["action_mask"].shape[1:], 8)
    while True:
        drawn = (dice.random((4, size, 3), np.float32) * limits).astype(np.int64)
        legal = info["action_mask"][rows, drawn[..., 0], drawn[..., 1]]
        _, _, done, _, info = envs.step(drawn[legal.argmax(axis=0), rows])
        yield size - resets
        resets = int(done.sum())


def gym(level: int) -> Iterator[int]:
    env, done = ImmunoOrgGymEnv(level), True
    while True:
        if done:
            env.reset()
        _, _, done, _, _ = env.step(env.action_space.sample())
        yield 1


def openenv(view: str, level: int) -> Iterator[int]:
    env = immunoorg.ImmunoOrgEnvironment(level, random.randrange(2**39), view=view)
    hosts = [node["id"] for node in env.reset(view="json").visible_nodes]
    kinds = ["wait", "scan_logs", "deploy_patch", "enable_ids", "rotate_credentials"]
    while True:
        observation = env.reset()
        while not observation.done:
            move = {"tactical_action": random.choice(kinds), "target": random.choice(hosts)}
            observation = env.step({"action_type": "tactical", **move})
            yield 1


def world(file: str) -> Iterator[int]:
    env = immunoorg.ImmunoOrgEnvironment(4, random.randrange(2**39), worlds=[file])
    while True:
        env.reset()
        for _ in range(30):
            env.step({"action_type": "tactical"})
            yield 1


def main() -> None:
    job, *sizes, seconds = sys.argv[1:]
    if job == "world":
        play = world(*sizes)
    else:
        level, *rest = map(int, sizes)
        play = vector(level, *rest) if job == "vector" else gym(level) if job == "gym" else openenv(job, level)
    next(play)  # it has started
    steps, start = 0, time.perf_counter()
    while time.perf_counter() - start < float(seconds):
        steps += next(play)
    print(steps / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
