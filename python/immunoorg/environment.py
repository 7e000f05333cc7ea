"""The manifest's entry point."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from openenv.core.env_server.interfaces import Environment

from immunoorg._channels import MalformedError
from immunoorg._session import File, Session
from immunoorg.models import ImmunoOrgAction, ImmunoOrgObservation, ImmunoOrgState, read_observation


class ImmunoOrgEnvironment(Environment[ImmunoOrgAction, ImmunoOrgObservation, ImmunoOrgState]):
    """One episode at a time, in a process that it starts and stops, or on the server at `base_url`.

    Resets that name no seed play `seed`, `seed + 1` and so on. `difficulty` and any other keyword, such as
    `view="text"`, are defaults for `reset`. `worlds` are the files of your own companies.
    """

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(
        self,
        difficulty: int | None = None,
        seed: int | None = None,
        *,
        base_url: str | None = None,
        token: str | None = None,
        worlds: Sequence[File] = (),
        **defaults: Any,
    ) -> None:
        super().__init__()
        self._session = Session(base_url, token, worlds)
        self._defaults = {"difficulty": difficulty, **defaults}
        self._next_seed = seed

    def reset(self, seed: int | None = None, episode_id: str | None = None, **kwargs: Any) -> ImmunoOrgObservation:
        """Starts an episode. It takes the arguments that the server's reset does."""
        arguments = self._defaults | kwargs | {"seed": seed}
        if episode_id is not None:
            arguments["episode_id"] = episode_id
        if seed is not None or arguments.get("split") is not None or self._next_seed is None:
            return read_observation(self._session.reset(arguments))
        result = self._session.reset(arguments | {"seed": self._next_seed})
        self._next_seed += 1
        return read_observation(result)

    def step(
        self, action: ImmunoOrgAction | Mapping[str, Any], timeout_s: float | None = None, **kwargs: Any
    ) -> ImmunoOrgObservation:
        """Plays an action. A malformed one raises `MalformedError`, and costs nothing."""
        if isinstance(action, Mapping) and action.get("type") in ("call_tool", "list_tools"):
            raise MalformedError("this takes actions; for tool calls, use immunoorg.trl.ImmunoOrgRollout")
        return read_observation(self._session.step(action))

    @property
    def state(self) -> ImmunoOrgState:
        """The trainer's view, which holds the seed and the truth."""
        return ImmunoOrgState.model_construct(**self._session.state())

    def close(self) -> None:
        """Ends the episode and its process or session. A reset starts another."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
