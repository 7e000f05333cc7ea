"""ImmunoOrg for Python. The rules are all in the thymus binary, which this package carries and speaks to."""

from importlib import import_module
from typing import TYPE_CHECKING

from immunoorg._channels import ImmunoOrgError, MalformedError

if TYPE_CHECKING:
    from immunoorg.client import ImmunoOrgEnv
    from immunoorg.environment import ImmunoOrgEnvironment
    from immunoorg.models import ImmunoOrgAction, ImmunoOrgObservation, ImmunoOrgState

__all__ = [
    "ImmunoOrgAction",
    "ImmunoOrgEnv",
    "ImmunoOrgEnvironment",
    "ImmunoOrgError",
    "ImmunoOrgObservation",
    "ImmunoOrgState",
    "MalformedError",
]


def __getattr__(name: str) -> object:
    """OpenEnv takes seconds to import, and the command line, Gymnasium and TRL do not need it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"ImmunoOrgEnv": "client", "ImmunoOrgEnvironment": "environment"}.get(name, "models")
    return getattr(import_module(f"{__name__}.{module}"), name)
