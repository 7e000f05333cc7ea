"""Builds the thymus binary into the wheel."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildThymus(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building immunoorg from source needs Go 1.27 or later on the PATH; a wheel needs none")
        # It lies among the sources, so that an editable install finds it too.
        folder = "python/immunoorg/bin/"
        subprocess.run(
            ["go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", folder, "./cmd/thymus"],
            cwd=Path(self.root),
            env={"CGO_ENABLED": "0", **os.environ},
            check=True,
        )
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}", artifacts=[folder])
