import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCKS = [
    pytest.param(page.name, language, code, id=f"{page.name} {n}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for n, (language, code) in enumerate(re.findall(r"```(python|sh)\n(.*?)```", page.read_text(), re.DOTALL))
    if "MODEL" not in code and (language == "python" or "curl" in code)
]


@pytest.mark.parametrize(("page", "language", "code"), BLOCKS)
def test_the_manuals_code_runs(page, language, code):
    command = [sys.executable, "-P", "-m", "immunoorg", "serve", "--addr", "127.0.0.1:0"]
    labs = ["--labs"] if page == "rehearsing.md" else []
    with subprocess.Popen(command + labs, stderr=subprocess.PIPE, text=True) as server:
        try:
            code = re.sub(r"(localhost|127\.0\.0\.1):8000", server.stderr.readline().split("//")[-1].strip(), code)
            if language == "python":
                exec(code, {})
            elif shutil.which("curl") and shutil.which("jq"):
                said = subprocess.check_output(["bash", "-ec", code], text=True)
                assert '"reward"' in said
                assert '"detail"' not in said
            else:
                pytest.skip("needs curl and jq")
        finally:
            server.terminate()
