"""Trains MaskablePPO on ImmunoOrg, and scores it on test seeds: 0 is doing nothing, and 1 is the expert."""

import argparse
import json
import subprocess
import sys
import time
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import nn

from immunoorg.gym import ImmunoOrgVectorEnv

VALIDATION, TEST = 2**40, 2**41  # the first seed of each split


class Rows(nn.Module):
    """One small network rates the actions at every host, and another at every department, so a lesson holds for all."""

    def __init__(self, envs: ImmunoOrgVectorEnv) -> None:
        super().__init__()
        self.kinds, self.targets, _ = map(int, envs.single_action_space.nvec)
        self.latent_dim_pi, self.latent_dim_vf = self.kinds * self.targets, 1
        self.high = torch.tensor(envs.single_observation_space.high)
        rows: dict[str, dict[str, list[int]]] = {"host": {}, "department": {}}
        situation: list[int] = []
        for column, name in enumerate(envs.feature_names):
            match name.split("."):
                case [("host" | "department") as group, row, *_]:
                    rows[group].setdefault(row, [*situation]).append(column)
                case _:
                    situation.append(column)
        self.columns = [torch.tensor(list(group.values())) for group in rows.values()]
        self.networks = nn.ModuleList(
            nn.Sequential(
                nn.Linear(c.shape[1], 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, self.kinds + 1)
            )
            for c in self.columns
        )

    def forward(self, seen: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        seen, ratings = seen / self.high, seen.new_zeros(len(seen), self.targets, self.kinds + 1)
        for columns, network in zip(self.columns, self.networks, strict=True):
            ratings[:, : len(columns)] += network(seen[:, columns])
        return ratings[..., :-1].mT.flatten(1), ratings[..., -1:].mean(1)

    def forward_actor(self, seen: torch.Tensor) -> torch.Tensor:
        return self.forward(seen)[0]

    def forward_critic(self, seen: torch.Tensor) -> torch.Tensor:
        return self.forward(seen)[1]


class Policy(MaskableActorCriticPolicy):
    def __init__(self, *args: Any, envs: ImmunoOrgVectorEnv, **kwargs: Any) -> None:
        self.envs = envs
        super().__init__(*args, ortho_init=False, **kwargs)
        self.action_net = self.value_net = nn.Identity()

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = Rows(self.envs)


class Episodes(VecEnv):
    """The vector environment as Stable-Baselines3 wants it, reset within the step that ends an episode.

    An action is one number for a kind and a target, which the mask then fits exactly; the option is always 0. The
    reward is the value lost: the environment's, less what a perfect company earns in that time. The best policy is
    the same, and the end of an episode no longer looks like a large prize.
    """

    def __init__(self, envs: ImmunoOrgVectorEnv, seed: int) -> None:
        self.envs, self.first_seed = envs, seed
        self.clock, self.shape = envs.feature_names.index("time"), envs.single_action_space.nvec[:2]
        super().__init__(envs.num_envs, envs.single_observation_space, Discrete(self.shape.prod()))
        self.horizon = self.observation_space.high[self.clock]

    def reset(self) -> NDArray[np.uint8]:
        self.seen, self.info = self.envs.reset(seed=self.first_seed)
        return self.seen

    def step_async(self, actions: NDArray[np.int64]) -> None:
        self.actions = np.stack([*np.unravel_index(actions, self.shape), np.zeros_like(actions)], axis=1)

    def step_wait(self) -> tuple[Any, ...]:
        began = self.seen[:, self.clock]
        self.seen, self.rewards, done, _, _ = self.envs.step(self.actions)
        lasted = np.where(done, self.horizon, self.seen[:, self.clock]) - began
        self.seen, self.info = self.envs.reset(options={"reset_mask": done})
        return self.seen, self.rewards - lasted / self.horizon, done, [{} for _ in done]

    def action_masks(self) -> Any:
        return self.info["action_mask"].reshape(self.num_envs, -1)

    def env_method(self, name: str, *_: Any, **__: Any) -> Any:
        return getattr(self, name)()

    def get_attr(self, name: str, *_: Any) -> list[Any]:
        return [getattr(self.envs, name)] * self.envs.num_envs

    def set_attr(self, name: str, value: Any, *_: Any) -> None:
        setattr(self.envs, name, value)

    def env_is_wrapped(self, *_: Any) -> list[bool]:
        return [False] * self.envs.num_envs

    def close(self) -> None:
        self.envs.close()


def play(model: MaskablePPO, level: int, first_seed: int, episodes: int) -> NDArray[np.float64]:
    envs = Episodes(ImmunoOrgVectorEnv(episodes, level), first_seed)
    seen, totals, playing = envs.reset(), np.zeros(episodes), np.ones(episodes, np.bool_)
    while playing.any():
        actions, _ = model.predict(seen, action_masks=envs.action_masks(), deterministic=True)
        seen, _, done, _ = envs.step(actions)
        totals += envs.rewards * playing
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
    parser.add_argument("--seconds", type=float, default=120, help="of training")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    torch.distributions.Distribution.set_default_validate_args(False)
    envs = ImmunoOrgVectorEnv(512, args.level)
    model = MaskablePPO(
        Policy, VecNormalize(Episodes(envs, args.seed), norm_obs=False, gamma=0.95), policy_kwargs={"envs": envs},
        n_steps=16, batch_size=512, n_epochs=2, gamma=0.95, gae_lambda=0.8, learning_rate=2e-3, ent_coef=0.005,
        seed=args.seed, device="cpu",  # where Rows keeps its scale and columns
    )  # fmt: skip
    start = time.monotonic()

    def report(split: str, first_seed: int, episodes: int) -> None:
        idle, expert = scale(args.level, first_seed, episodes)
        scores = (play(model, args.level, first_seed, episodes) - idle) / (expert - idle)
        margin = 1.96 * scores.std(ddof=1) / episodes**0.5
        figures = {"seconds": round(time.monotonic() - start), "steps": model.num_timesteps, "split": split}
        print(json.dumps(figures | {"score": round(scores.mean(), 3), "margin": round(margin, 3)}), flush=True)

    while time.monotonic() - start < args.seconds:
        model.learn(2**18, reset_num_timesteps=False)
        report("validation", VALIDATION, 500)
    report("test", TEST, 5000)


if __name__ == "__main__":
    main()
