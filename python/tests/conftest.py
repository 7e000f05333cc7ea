import json
import os
import subprocess
import sys

import pytest

THYMUS = [sys.executable, "-P", "-m", "immunoorg"]


@pytest.fixture(scope="session")
def thymus():
    return lambda arguments: subprocess.check_output([*THYMUS, *arguments.split()], text=True)


@pytest.fixture(scope="session")
def baseline(thymus):
    def reward(agent, level, seed):
        printed = thymus(f"eval --json --agent {agent} --level {level} --seed {seed} --episodes 1")
        return pytest.approx(json.loads(printed)["results"][0]["metrics"]["total_reward"]["mean"])

    return reward


@pytest.fixture(scope="session")
def server():
    command = [*THYMUS, "serve", "--addr", "127.0.0.1:0", "--token", "sesame"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        yield {"base_url": process.stderr.readline().split()[-1], "token": "sesame"}
        process.terminate()


@pytest.fixture(scope="session")
def forked():
    def run(work):
        read, write = os.pipe()
        if (child := os.fork()) == 0:
            try:
                os.write(write, json.dumps(work()).encode())
            finally:
                os._exit(0)
        os.close(write)
        os.waitpid(child, 0)
        with open(read) as answer:
            return json.load(answer)

    return run
