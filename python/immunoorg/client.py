"""OpenEnv's own client, with ImmunoOrg's types."""

from typing import Any

from openenv.core.client_types import StepResult
from openenv.core.env_client import EnvClient

from immunoorg.models import ImmunoOrgAction, ImmunoOrgObservation, ImmunoOrgState, read_observation


class ImmunoOrgEnv(EnvClient[ImmunoOrgAction, ImmunoOrgObservation, ImmunoOrgState]):
    """An asynchronous client of `thymus serve`; `.sync()` gives one that blocks."""

    def _step_payload(self, action: ImmunoOrgAction) -> dict[str, Any]:
        return ImmunoOrgAction.model_validate(action).model_dump(exclude_none=True)

    def _parse_result(self, payload: dict[str, Any]) -> StepResult[ImmunoOrgObservation]:
        return StepResult(observation=read_observation(payload), reward=payload["reward"], done=payload["done"])

    def _parse_state(self, payload: dict[str, Any]) -> ImmunoOrgState:
        return ImmunoOrgState.model_construct(**payload)
