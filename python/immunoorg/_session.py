"""OpenEnv's messages, over either channel."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.json import decode  # quicker than Pydantic, and reading is most of a step
from pydantic_core import to_json

from immunoorg._channels import Channel, ImmunoOrgError, MalformedError, Process, Socket

Json = dict[str, Any]
File = str | os.PathLike[str]

_MAX_MESSAGE = 4 << 20  # past it, a server closes the socket
_STATE = b'{"type":"state"}'


class Session:
    """One episode at a time. After a fork or a lost channel, it opens another and plays the episode again so far."""

    def __init__(self, base_url: str | None, token: str | None, worlds: Sequence[File], timeout: float = 60) -> None:
        if base_url and worlds:
            raise MalformedError("a server has its own worlds; start it with --world, and name one at reset")
        if isinstance(worlds, str | os.PathLike):
            worlds = [worlds]
        self._base_url, self._token, self._timeout = base_url, token, timeout
        self._arguments = ["session", *(f"--world={os.path.abspath(world)}" for world in worlds)]
        self._channel: Channel | None = None
        self._episode: list[bytes] = []

    def reset(self, arguments: Mapping[str, Any]) -> Json:
        given = {name: value for name, value in arguments.items() if value is not None}
        played, self._episode = self._episode, []
        resumed = self._channel is not None and self._channel.open
        try:
            result = self._ask(_message("reset", given))
        except MalformedError:
            if not resumed:
                self.close()  # the new channel has not played the episode that goes on
            self._episode = played
            raise
        if "seed" not in given and "split" not in given:
            state = self.state()
            drawn = {"seed": state["seed"], "difficulty": state.get("difficulty_level"), "world": state.get("world")}
            given |= {name: value for name, value in drawn.items() if value is not None}
        self._episode = [_message("reset", given)]
        return result

    def step(self, action: object) -> Json:
        message = _message("step", action)
        result = self._ask(message)
        self._episode.append(message)
        return result

    def state(self) -> Json:
        return self._ask(_STATE)

    def close(self) -> None:
        if self._channel:
            self._channel.close()
        self._channel, self._episode = None, []

    def __getstate__(self) -> Json:
        return self.__dict__ | {"_channel": None, "_episode": self._episode.copy()}

    def _ask(self, message: bytes) -> Json:
        if self._channel is None or not self._channel.open:
            channel = Socket(self._base_url, self._token, self._timeout) if self._base_url else Process(self._arguments)
            for earlier in self._episode:
                _data(channel.ask(earlier))
            self._channel = channel
        return _data(self._channel.ask(message))


def _message(kind: str, data: object) -> bytes:
    try:
        message = to_json({"type": kind, "data": data}, fallback=_plain)
    except (AttributeError, ValueError) as cause:
        raise MalformedError(f"it cannot be sent as JSON: {cause}") from cause
    if len(message) > _MAX_MESSAGE:
        raise MalformedError(f"a message may have {_MAX_MESSAGE} bytes")
    return message


def _plain(value: Any) -> object:
    """Trainers hold NumPy's and PyTorch's numbers."""
    return dict(value) if isinstance(value, Mapping) else value.tolist()


def _data(reply: bytes) -> Json:
    message = decode(reply)
    data: Json = message["data"]
    if message["type"] == "error":
        malformed = data["code"] in ("VALIDATION_ERROR", "INVALID_JSON")
        raise (MalformedError if malformed else ImmunoOrgError)(data["message"])
    return data
