"""The ways to a thymus: a child process, or a server's socket."""

import io
import os
import subprocess
import sys
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

BINARY = str(Path(__file__).parent / "bin" / "thymus")


class ImmunoOrgError(RuntimeError):
    """Thymus refused a message, or could not be reached."""


class MalformedError(ImmunoOrgError, ValueError):
    """An action or an argument had the wrong form. It changed nothing."""


class Channel(ABC):
    """It closes when it is dropped or Python exits. A forked child finds it closed, and the parent does not."""

    def __init__(self, end: Callable[[], None]) -> None:
        self._end = weakref.finalize(self, end)
        _channels.add(self)

    @property
    def open(self) -> bool:
        return self._end.alive

    def close(self) -> None:
        self._end()

    def ask(self, message: bytes) -> bytes:
        return self._whole(self._exchange, message)

    def _whole[*Args, Result](self, exchange: Callable[[*Args], Result], *arguments: *Args) -> Result:
        try:
            return exchange(*arguments)
        except BaseException:  # Ctrl-C too: the reply to this message must not pass for the next one's
            self.close()
            raise

    @abstractmethod
    def _exchange(self, message: bytes) -> bytes: ...

    @abstractmethod
    def _disown(self) -> None:
        """Closes this process's copies of the descriptors, and tells the other end nothing."""


_channels: weakref.WeakSet[Channel] = weakref.WeakSet()


def _disown_all() -> None:
    for channel in list(_channels):
        if channel._end.detach():
            channel._disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)


class Process(Channel):
    """A thymus that ends when its input does, so that not even `kill -9` of Python leaves it behind."""

    def __init__(self, arguments: Iterable[str]) -> None:
        ends = subprocess.PIPE
        # In a session of its own, it does not hear a Ctrl-C that Python goes on from.
        process = subprocess.Popen(
            [BINARY, "pipe", *arguments], stdin=ends, stdout=ends, stderr=ends, start_new_session=True
        )
        assert isinstance(process.stdin, io.BufferedWriter)
        assert isinstance(process.stdout, io.BufferedReader)
        assert isinstance(process.stderr, io.BufferedReader)
        self._process, self._input, self._output, self._errors = process, process.stdin, process.stdout, process.stderr
        self._pipes = pipes = (self._input.raw, self._output.raw, self._errors.raw)

        def end() -> None:
            process.kill()
            process.wait()
            for pipe in pipes:
                pipe.close()

        super().__init__(end)

    def _exchange(self, message: bytes) -> bytes:
        self._send(message + b"\n")
        return self._read_line()

    def greeting(self) -> bytes:
        return self._whole(self._read_line)

    def _read_line(self) -> bytes:
        line = self._output.readline()
        if not line.endswith(b"\n"):
            raise self._ended()
        return line

    def order(self, request: memoryview) -> None:
        """Is `ask`, for a binary message whose reply is one byte."""
        self._whole(self._order, request)

    def _order(self, request: memoryview) -> None:
        self._send(request)
        if not self._output.read(1):
            raise self._ended()

    def _send(self, message: bytes | memoryview) -> None:
        try:
            self._input.write(message)
            self._input.flush()
        except BrokenPipeError:
            raise self._ended() from None

    def _ended(self) -> ImmunoOrgError:
        said, status = self._errors.read().decode(errors="replace").strip(), self._process.wait()
        if status == 2 and said.startswith("thymus: "):  # a crash has that status too
            return MalformedError(said.removeprefix("thymus: "))
        return ImmunoOrgError(f"thymus ended, with status {status}. {said[:1000]}".strip())

    def _disown(self) -> None:
        self._process.returncode = 0  # it is not this process's to wait for
        for pipe in self._pipes:
            pipe.close()


class Socket(Channel):
    """A session on a server."""

    def __init__(self, base_url: str, token: str | None, timeout: float) -> None:
        from websockets.exceptions import WebSocketException
        from websockets.sync.client import connect

        scheme, _, rest = base_url.rpartition("://")
        url = f"{'wss' if scheme.lower() in ('https', 'wss') else 'ws'}://{rest.rstrip('/')}/ws"
        headers = {"Authorization": f"Bearer {token}"} if token else None
        self._timeout, self._failures, held = timeout, (OSError, WebSocketException), ExitStack()
        try:
            self._socket = held.enter_context(connect(url, additional_headers=headers, max_size=None))
        except (*self._failures, ValueError) as cause:
            raise ImmunoOrgError(f"cannot open a session on the server: {cause}") from cause
        super().__init__(held.close)

    def _exchange(self, message: bytes) -> bytes:
        try:
            self._socket.send(message, text=True)
            return self._socket.recv(self._timeout, decode=False)
        except self._failures as cause:
            raise ImmunoOrgError(f"the server did not answer: {cause}") from cause

    def _disown(self) -> None:
        self._socket.socket.close()
