"""The binary protocol of internal/train/batch."""

import json
import os
import tempfile
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import InvalidAction, ResetNeeded
from numpy.typing import ArrayLike, NDArray

from immunoorg._channels import Process

KEEP, STEP, RESET = 0, 1, 2

_ORDER = np.dtype([("seed", "<u8"), ("verb", "u1"), ("kind", "u1"), ("target", "<u2"), ("option", "<u4")])


class Reply(NamedTuple):
    observations: NDArray[np.uint8]
    rewards: NDArray[np.float64]
    done: NDArray[np.bool_]
    legal: NDArray[np.bool_]  # by episode, kind and target


class Batch:
    """Fill in `orders`, then `exchange` them for a reply."""

    def __init__(self, size: int, difficulty: int | None, family: str, world: str | os.PathLike[str] | None) -> None:
        self._arguments = ["batch", f"--episodes={size}", f"--family={family}"]
        self._arguments += [] if difficulty is None else [f"--level={difficulty}"]
        self._arguments += [] if world is None else [f"--world={os.path.abspath(world)}"]
        shape = self._open()
        self.kinds: list[str] = shape["kinds"]
        self.features: list[str] = [feature["name"] for feature in shape["features"]]
        self.training_seeds: int = shape["training_seeds"]
        highs = np.array([feature["high"] for feature in shape["features"]], np.uint8)
        self.observation_space = spaces.Box(np.zeros_like(highs), highs, dtype=np.uint8)
        self.action_space = spaces.MultiDiscrete([len(self.kinds), shape["targets"], shape["options"]])
        self.orders = np.zeros(size, _ORDER)
        self._legal_bits = np.zeros((size, shape["targets"]), "<u4")
        self._started = False

    def choose(self, actions: ArrayLike) -> None:
        chosen, limits = np.asarray(actions), self.action_space.nvec
        if chosen.shape != (len(self.orders), 3) or chosen.dtype.kind not in "iu":
            raise InvalidAction(f"expected whole numbers of the shape {(len(self.orders), 3)}, not {actions!r}")
        if chosen.min() < 0 or (chosen >= limits).any():
            raise InvalidAction(f"a kind, target and option must be from 0, and below {limits}")
        self.orders["kind"], self.orders["target"], self.orders["option"] = chosen.T

    def exchange(self) -> Reply:
        if not (self._started and self._process.open):
            self._start()
        size, targets = self._legal_bits.shape
        legal_at = 8 * size
        numbers_at = legal_at + 4 * size * targets
        self._process.order(self.orders.view(np.uint8).data)
        reply = self._shared.copy()
        legal = reply[legal_at:numbers_at]
        self._legal_bits = legal.view("<u4").reshape(size, targets)
        return Reply(
            observations=reply[numbers_at:-size].reshape(size, -1),
            rewards=reply[:legal_at].view("<f8"),
            done=reply[-size:].view(np.bool_),
            legal=_unpack(legal).reshape(size, targets, -1).swapaxes(1, 2),
        )

    def factor_masks(self) -> NDArray[np.bool_]:
        """Waiting is legal with every target and option, so only kinds are ever ruled out."""
        masks = np.ones((len(self.orders), self.action_space.nvec.sum()), np.bool_)
        kinds = np.bitwise_or.reduce(self._legal_bits, axis=1)
        masks[:, : len(self.kinds)] = _unpack(kinds.view(np.uint8)).reshape(len(kinds), -1)
        return masks

    def close(self) -> None:
        self._process.close()

    def _open(self) -> Any:
        """Replies come through a mapped file, since a pipe would take a third of the time."""
        with tempfile.TemporaryDirectory(prefix="immunoorg-", ignore_cleanup_errors=True) as folder:
            path = os.path.join(folder, "reply")
            self._process = Process([*self._arguments, path])
            shape = json.loads(self._process.greeting())
            self._shared = np.asarray(np.memmap(path, np.uint8, "r"))
        return shape

    def _start(self) -> None:
        if (self.orders["verb"] != RESET).any():
            raise ResetNeeded("reset every episode first: at the start, and after close, a fork or an interrupt")
        if not self._process.open:
            self._open()
        self._started = True


def _unpack(bits: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return np.unpackbits(bits, bitorder="little").view(np.bool_)
