"""Gymnasium environments, as `gymnasium.make("immunoorg.gym:ImmunoOrg-v0")` and `gymnasium.make_vec`.

An observation is a row of small whole numbers, which `feature_names` names. An action is a kind, of `action_names`,
a target and an option. `info["action_mask"][kind, target]` says whether that is legal, whatever the option.
"""

import operator
import os
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from immunoorg._batch import KEEP, RESET, STEP, Batch, Reply
from immunoorg._channels import MalformedError

Numbers = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Info = dict[str, Any]
World = str | os.PathLike[str] | None


def _check_options(options: Info | None) -> None:
    if unknown := [name for name in options or () if name in ("difficulty", "family", "world")]:
        raise MalformedError(f"a reset cannot change {unknown[0]}; give it when the environment is made")


class ImmunoOrgGymEnv(gymnasium.Env[Numbers, NDArray[np.int64]]):
    """`reset(seed=s)` plays the world of seed `s`, and later resets draw theirs from outside the held-out splits."""

    def __init__(
        self, difficulty: int | None = None, family: str = "standard", world: World = None, render_mode: None = None
    ) -> None:
        self._batch = batch = Batch(1, difficulty, family, world)
        self.observation_space, self.action_space = batch.observation_space, batch.action_space
        self.feature_names, self.action_names = batch.features, batch.kinds
        self._done = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Numbers, Info]:
        _check_options(options)
        super().reset(seed=seed)
        orders = self._batch.orders
        orders["verb"] = RESET
        orders["seed"] = self.np_random.integers(self._batch.training_seeds) if seed is None else seed
        reply, self._done = self._batch.exchange(), False
        return reply.observations[0], {"action_mask": reply.legal[0]}

    def step(self, action: NDArray[np.int64]) -> tuple[Numbers, float, bool, bool, Info]:
        if self._done:
            raise ResetNeeded("the episode is done; reset to play another")
        self._batch.choose([action])
        self._batch.orders["verb"] = STEP
        reply = self._batch.exchange()
        self._done = bool(reply.done[0])
        return reply.observations[0], float(reply.rewards[0]), self._done, False, {"action_mask": reply.legal[0]}

    def action_masks(self) -> Flags:
        """The masks of the three factors, end to end, as MaskablePPO reads them."""
        masks: Flags = self._batch.factor_masks()[0]
        return masks

    def close(self) -> None:
        self._batch.close()


class ImmunoOrgVectorEnv(VectorEnv[Numbers, NDArray[np.int64], NDArray[Any]]):
    """`reset(seed=s)` plays the worlds `s`, `s + 1` and so on. An episode that is done is reset by the next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012 - Gymnasium declares it so
    single_observation_space: gymnasium.spaces.Box
    single_action_space: gymnasium.spaces.MultiDiscrete

    def __init__(
        self,
        num_envs: int,
        difficulty: int | None = None,
        family: str = "standard",
        world: World = None,
        render_mode: None = None,
    ) -> None:
        self._batch = batch = Batch(num_envs, difficulty, family, world)
        self.num_envs, self.feature_names, self.action_names = num_envs, batch.features, batch.kinds
        self.single_observation_space, self.single_action_space = batch.observation_space, batch.action_space
        self.observation_space = batch_space(batch.observation_space, num_envs)
        self.action_space = batch_space(batch.action_space, num_envs)
        self._done = np.zeros(num_envs, np.bool_)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Numbers, Info]:
        """`options={"reset_mask": flags}` resets only some of the episodes."""
        _check_options(options)
        size = self.num_envs
        resets = np.asarray((options or {}).get("reset_mask", np.ones(size, np.bool_)))
        if resets.dtype != np.bool_ or resets.shape != (size,):
            raise MalformedError(f"reset_mask must be {size} booleans")
        given: Sequence[int | None] = [None] * size
        if isinstance(seed, Sequence | np.ndarray):
            given = seed
        elif seed is not None:
            given = range(seed, seed + size)
        if len(given) != size:
            raise MalformedError(f"give one seed, or {size}")
        seeds = {i: operator.index(s) for i, s in enumerate(given) if s is not None}
        super().reset(seed=next(iter(seeds.values()), None))
        self.closed = False
        self._order(resets, otherwise=KEEP)
        self._batch.orders["seed"][list(seeds)] = np.array(list(seeds.values()), np.uint64)
        reply, info = self._exchange()
        return reply.observations, info

    def step(self, actions: NDArray[np.int64]) -> tuple[Numbers, NDArray[np.float64], Flags, Flags, Info]:
        self._batch.choose(actions)
        self._order(self._done, otherwise=STEP)
        reply, info = self._exchange()
        return reply.observations, reply.rewards, reply.done, np.zeros(self.num_envs, np.bool_), info

    def action_masks(self) -> Flags:
        """For each episode, the masks of the three factors, end to end."""
        return self._batch.factor_masks()

    def close_extras(self, **kwargs: Any) -> None:
        self._batch.close()

    def _order(self, resets: Flags, otherwise: int) -> None:
        orders, which = self._batch.orders, np.flatnonzero(resets)
        orders["verb"] = np.where(resets, RESET, otherwise)
        orders["seed"][which] = self.np_random.integers(self._batch.training_seeds, size=len(which))

    def _exchange(self) -> tuple[Reply, Info]:
        reply = self._batch.exchange()
        self._done = reply.done.copy()
        return reply, {"action_mask": reply.legal, "_action_mask": np.ones(self.num_envs, np.bool_)}


gymnasium.register("ImmunoOrg-v0", f"{__name__}:ImmunoOrgGymEnv", vector_entry_point=f"{__name__}:ImmunoOrgVectorEnv")
