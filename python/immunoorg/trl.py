"""An `environment_factory` for TRL's GRPOTrainer. It does not import TRL."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from immunoorg._channels import ImmunoOrgError, MalformedError
from immunoorg._session import File, Session

_COLUMNS = ("seed", "difficulty", "family", "world")


def _charged(tool: Callable[..., str]) -> Callable[..., str]:
    """Makes a malformed call wait a step, even one that does not fit the signature."""

    @functools.wraps(tool)
    def call(self: ImmunoOrgRollout, /, *args: Any, **kwargs: Any) -> str:
        if self._done:
            return "The episode is over.\n"
        try:
            return tool(self, *args, **kwargs)
        except (TypeError, MalformedError) as cause:
            return f"That call was malformed, and cost a step: {cause}\n{tool(self, 'wait')}"

    return call


class ImmunoOrgRollout:
    """One rollout, in the conversation that `thymus dataset` writes. TRL offers each public method as a tool.

    Pass the class as `environment_factory`, or a `functools.partial` of it. `rules=False` leaves the rules out of the
    prompt. The other keywords are those of `ImmunoOrgEnvironment`.
    """

    def __init__(
        self,
        *,
        rules: bool = True,
        base_url: str | None = None,
        token: str | None = None,
        worlds: Sequence[File] = (),
        **defaults: Any,
    ) -> None:
        self._session, self._defaults = Session(base_url, token, worlds), defaults
        self._rules = None if rules else ""
        self._done = True

    def reset(self, /, **row: Any) -> str:
        """Starts the episode that a dataset's row names, and returns the text for its prompt."""
        given = {name: row[name] for name in _COLUMNS if row.get(name) is not None}
        if "seed" not in given:
            raise MalformedError("each row needs a seed, so that the rollouts of a group play the same episode")
        result = self._session.reset(self._defaults | given | {"view": "text"})
        self._done = result["done"]
        if self._rules is None:
            tools = self._session.step({"type": "list_tools"})["observation"]["tools"]
            self._rules = next(tool["description"] for tool in tools if tool["name"] == "act")
        return f"{self._rules}{result['observation']['text']}"

    @_charged
    def act(
        self,
        action: str,
        target: str = "",
        secondary_target: str = "",
        parameters: dict[str, Any] | None = None,
        reasoning: str = "",
    ) -> str:
        """Play one action, and see what has changed.

        Args:
            action: Its name, or wait.
            target: The id of a host or a department.
            secondary_target: The id of a second department.
            parameters: Those that the action takes.
            reasoning: Why; it is not scored.
        """
        move = {"action": action, "target": target, "secondary_target": secondary_target}
        arguments = move | {"parameters": parameters, "reasoning": reasoning}
        result = self._session.step({"type": "call_tool", "tool_name": "act", "arguments": arguments})
        if error := result["observation"]["error"]:
            raise MalformedError(error["message"])
        self._done = result["done"]
        text: str = result["observation"]["result"]["data"]
        return text

    def get_reward(self) -> float:
        """Returns the episode's reward. One that was cut short is played out idle, so that stopping does not pay."""
        if not (metrics := self._session.state().get("metrics")):
            raise ImmunoOrgError("there is no episode; reset first")
        reward: float = metrics["total_reward"]
        return reward
