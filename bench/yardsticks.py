"""The two Python yardsticks of `go run ./bench`.

`cartpole SECONDS` prints Gymnasium's steps a second. `stock PORT` serves an OpenEnv environment that
does no work, with async methods so that the stock server uses no thread pool.
"""

import sys
import time
from typing import Any

import gymnasium
import uvicorn
from openenv.core.env_server.http_server import create_app
from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.types import Action, Observation, State

EPISODE_STEPS = 100
PADDING = "x" * 3000


def cartpole_rate(seconds: float) -> float:
    env = gymnasium.make("CartPole-v1")
    env.reset(seed=0)
    steps, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        for _ in range(1000):
            _, _, terminated, truncated, _ = env.step(env.action_space.sample())
            if terminated or truncated:
                env.reset()
        steps += 1000
    return steps / (time.perf_counter() - start)


class Note(Action):
    message: str


class Padded(Observation):
    text: str


class NoWork(Environment[Note, Padded, State]):
    SUPPORTS_CONCURRENT_SESSIONS = True
    played = 0

    def reset(self, *_: Any, **__: Any) -> Padded:
        self.played = 0
        return Padded(text=PADDING)

    def step(self, *_: Any, **__: Any) -> Padded:
        self.played += 1
        return Padded(text=PADDING, reward=0.0, done=self.played >= EPISODE_STEPS)

    async def reset_async(self, *_: Any, **__: Any) -> Padded:
        return self.reset()

    async def step_async(self, *_: Any, **__: Any) -> Padded:
        return self.step()

    @property
    def state(self) -> State:
        return State(step_count=self.played)


def main() -> None:
    job, argument = sys.argv[1:]
    if job == "cartpole":
        print(cartpole_rate(float(argument)))
    else:
        app = create_app(NoWork, Note, Padded, max_concurrent_envs=64)
        uvicorn.run(app, host="127.0.0.1", port=int(argument), log_level="warning")


if __name__ == "__main__":
    main()
