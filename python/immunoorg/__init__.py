"""ImmunoOrg for Python. The rules are all in the thymus binary, which this package carries and speaks to."""

from immunoorg._channels import ImmunoOrgError, MalformedError

# OpenEnv takes seconds to import, and the command line, Gymnasium and TRL do not need it.
lazy from immunoorg.client import ImmunoOrgEnv
lazy from immunoorg.environment import ImmunoOrgEnvironment
lazy from immunoorg.models import ImmunoOrgAction, ImmunoOrgObservation, ImmunoOrgState

__all__ = [
    "ImmunoOrgAction",
    "ImmunoOrgEnv",
    "ImmunoOrgEnvironment",
    "ImmunoOrgError",
    "ImmunoOrgObservation",
    "ImmunoOrgState",
    "MalformedError",
]
