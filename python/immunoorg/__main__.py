"""The thymus command."""

import os
import subprocess
import sys

from immunoorg._channels import BINARY


def main() -> None:
    if sys.platform == "win32":  # there, exec returns to the shell at once
        sys.exit(subprocess.call([BINARY, *sys.argv[1:]]))
    os.execv(BINARY, [BINARY, *sys.argv[1:]])


if __name__ == "__main__":
    main()
