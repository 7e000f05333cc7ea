"""Trains MaskablePPO on ImmunoOrg, and scores it on test seeds: 0 is doing nothing, and 1 is the expert."""

import argparse
import json
import subprocess
import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from immunoorg.gym import ImmunoOrgVectorEnv

VALIDATION, TEST = 2**40, 2**41  # the first seed of each split


class Episodes(VecEnv):
    """The vector environment as Stable-Baselines3 wants it, reset within the step that ends an episode.

    Its reward is the value lost, which is the reward less what a perfect company earns in that time. The best policy
    is the same, and a long wait no longer looks like a large prize.
    """

    def __init__(self, envs: ImmunoOrgVectorEnv, seed: int) -> None:
        self.envs, self.first_seed = envs, seed
        self.clock = envs.feature_names.index("time")
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.horizon = self.observation_space.high[self.clock]

    def reset(self) -> NDArray[np.uint8]:
        self.seen, _ = self.envs.reset(seed=self.first_seed)
        return self.seen

    def step_async(self, actions: NDArray[np.int64]) -> None:
        self.actions = actions

    def step_wait(self) -> tuple[Any, ...]:
        began = self.seen[:, self.clock]
        self.seen, rewards, done, _, _ = self.envs.step(self.actions)
        lasted = np.where(done, self.horizon, self.seen[:, self.clock]) - began
        self.seen, _ = self.envs.reset(options={"reset_mask": done})
        return self.seen, rewards - lasted / self.horizon, done, [{} for _ in done]

    def env_method(self, name: str, *_: Any, **__: Any) -> Any:
        return getattr(self.envs, name)()

    def get_attr(self, name: str, *_: Any) -> list[Any]:
        return [getattr(self.envs, name)] * self.envs.num_envs

    def set_attr(self, name: str, value: Any, *_: Any) -> None:
        setattr(self.envs, name, value)

    def env_is_wrapped(self, *_: Any) -> list[bool]:
        return [False] * self.envs.num_envs

    def close(self) -> None:
        self.envs.close()


def play(model: MaskablePPO, level: int, first_seed: int, episodes: int) -> NDArray[np.float64]:
    envs = ImmunoOrgVectorEnv(episodes, level)
    seen, _ = envs.reset(seed=first_seed)
    totals, playing = np.zeros(episodes), np.ones(episodes, np.bool_)
    while playing.any():
        actions, _ = model.predict(model.env.normalize_obs(seen), action_masks=envs.action_masks(), deterministic=True)
        seen, rewards, done, _, _ = envs.step(actions)
        totals += rewards * playing
        playing &= ~done
    return totals


def scale(level: int, first_seed: int, episodes: int) -> tuple[float, float]:
    flags = f"eval --json --agent idle,expert --level {level} --seed {first_seed} --episodes {episodes}"
    results = json.loads(subprocess.check_output([sys.executable, "-m", "immunoorg", *flags.split()]))["results"]
    idle, expert = (result["metrics"]["total_reward"]["mean"] for result in results)
    return idle, expert


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=300, help="of training")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    envs = VecNormalize(Episodes(ImmunoOrgVectorEnv(512, args.level), args.seed), gamma=0.97)
    model = MaskablePPO(
        "MlpPolicy", envs, n_steps=32, batch_size=1024, n_epochs=3, gamma=0.97, gae_lambda=0.8,
        learning_rate=1e-3, ent_coef=0.005, policy_kwargs={"net_arch": [128, 64]}, seed=args.seed,
    )  # fmt: skip
    start = time.monotonic()

    def report(split: str, first_seed: int, episodes: int) -> None:
        idle, expert = scale(args.level, first_seed, episodes)
        scores = (play(model, args.level, first_seed, episodes) - idle) / (expert - idle)
        margin = 1.96 * scores.std(ddof=1) / episodes**0.5
        figures = {"seconds": round(time.monotonic() - start), "steps": model.num_timesteps, "split": split}
        print(json.dumps(figures | {"score": round(scores.mean(), 3), "margin": round(margin, 3)}), flush=True)

    while time.monotonic() - start < args.seconds:
        model.learn(2**19, reset_num_timesteps=False)
        report("validation", VALIDATION, 500)
    report("test", TEST, 5000)


if __name__ == "__main__":
    main()
