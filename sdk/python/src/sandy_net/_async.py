"""The asyncio classes. They hold each call's one implementation; those in _sync.py wrap them."""
from __future__ import annotations

import base64
import contextlib
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from . import _discovery
from ._channel import Channel, wait_in_task
from ._errors import ClosedError, CommandError, OutputError, PolicyError, RequestError
from ._launch import Launch, open_jail
from ._output import OutputBuffer
from ._policy import Policy, as_words, narrowing
from ._requests import PART_BYTES, Path, RunOptions, command_parameters, parts_of, path_parameters
from ._results import Answer, Applied, Change, Command, Denial, Diff, Entry, Output, Question, Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")
LARGEST_FILE = 256 << 20


class AsyncProcess:
    """A command in the background. Iterate over it for its output. Leaving `async with` kills it."""

    def __init__(self, channel: Channel, output: OutputBuffer) -> None:
        self._channel, self._output = channel, output

    @property
    def running(self) -> bool:
        return not self._output.ended.done()

    async def send(self, data: str | bytes) -> None:
        """Writes to its input, and returns when that has taken the data."""
        for part in parts_of(data):
            await self._call("send", data=part)

    async def close_stdin(self) -> None:
        await self._call("send", close=True)

    async def signal(self, signal: int | str = "TERM") -> None:
        """Signals its process group, if it is still running."""
        try:
            if self.running:
                await self._call("signal", signal=getattr(signal, "name", signal))  # a remote system may number them otherwise
        except (RequestError, PolicyError, ClosedError):
            if self.running:
                raise

    async def kill(self) -> None:
        """Ends it and all that it has started, and waits for that."""
        self._request_kill()
        await self._channel.wait(self._output.ended)

    async def resize(self, rows: int, columns: int) -> None:
        await self._call("resize", rows=rows, columns=columns)

    async def wait(self) -> Result:
        """The result holds the output that you have not read by iterating. Cancelling this leaves the command running."""
        await self._channel.wait(self._output.ended)
        return self._output.result()

    def __aiter__(self) -> AsyncProcess:
        return self

    async def __anext__(self) -> Output:
        if (piece := await self._next()) is None:
            raise StopAsyncIteration
        return piece

    async def __aenter__(self) -> AsyncProcess:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.kill()

    async def _next(self) -> Output | None:
        while (taken := self._output.take()) is not None and not isinstance(taken, Output):
            await self._channel.wait(taken)
        return taken

    async def _call(self, method: str, **params: Any) -> None:
        await self._channel.call(method, {"process": self._output.process, **params})

    def _request_kill(self) -> None:
        if self.running and self._output.process is not None:
            self._channel.jail.connection.notify("signal", process=self._output.process, signal="KILL")


class StreamResult:
    _result: Result | None = None

    @property
    def result(self) -> Result:
        """How the command ended, once the loop has run to its end."""
        if self._result is None:
            raise OutputError("a stream has a result only after a loop over it has run to its end")
        return self._result


class AsyncStream(StreamResult):
    """A command's output as it comes. Iterating starts the command, and leaving the loop early ends it."""

    def __init__(self, start: Callable[[], Awaitable[AsyncProcess]]) -> None:
        self._start = start

    async def __aiter__(self) -> AsyncGenerator[Output, None]:
        process = await self._start()
        try:
            async for piece in process:
                yield piece
            self._result = await process.wait()
        finally:
            process._request_kill()


class AsyncScope:
    """Runs commands and moves files in a jail. A sandbox is one, and `delegate` makes a narrower one that cannot widen itself."""

    def __init__(self, channel: Channel | None) -> None:
        self._opened = channel

    @property
    def _channel(self) -> Channel:
        if self._opened is None:
            raise ClosedError("the sandbox has not been started. Use `async with`, or `await AsyncSandbox(...).start()`")
        return self._opened

    async def run(self, command: Command, **options: Unpack[RunOptions]) -> Result:
        """Runs a string in the shell, or a list of words. A command that fails is a result, not an error."""
        reply = await self._channel.call_in_scope("exec", command_parameters(command, options))
        return Result.from_reply(reply, command, base64.b64decode(reply["stdout"]), base64.b64decode(reply["stderr"]))

    async def spawn(self, command: Command, **options: Unpack[RunOptions]) -> AsyncProcess:
        """Starts a command in the background. Without `stdin`, its input stays open for `send`."""
        process = AsyncProcess(self._channel, OutputBuffer(command))
        try:
            await self._channel.call_in_scope("spawn", command_parameters(command, options), process._output)
        except BaseException:  # cancelled just as the answer came
            process._request_kill()
            raise
        return process

    def stream(self, command: Command, **options: Unpack[RunOptions]) -> AsyncStream:
        """Like `run`, but gives the output as it comes."""
        options["stdin"] = options.get("stdin") or b""
        return AsyncStream(lambda: self.spawn(command, **options))

    async def read_bytes(self, path: Path, *, offset: int = 0, length: int | None = None) -> bytes:
        """Reads a file as the jail sees it: all of it, or up to `length` bytes."""
        data = bytearray()
        while length is None or len(data) < length:
            wanted = PART_BYTES if length is None else min(PART_BYTES, length - len(data))
            params = {**path_parameters(path), "encoding": "base64", "offset": offset + len(data), "length": wanted}
            part = base64.b64decode((await self._channel.call_in_scope("read_file", params))["data"])
            data += part
            if length is None and len(data) > LARGEST_FILE:  # the jail can make a sparse file of any size
                raise RequestError(f"{os.fspath(path)} is over 256 MiB. Read it in parts, with offset and length")
            if len(part) < wanted:
                break
        return bytes(data)

    async def read_file(self, path: Path, encoding: str = "utf-8") -> str:
        """Reads a text file, with its line endings as they are."""
        try:
            return (await self.read_bytes(path)).decode(encoding)
        except UnicodeDecodeError as error:
            raise OutputError(f"{os.fspath(path)} is not {encoding} at byte {error.start}. Name its encoding, or use read_bytes") from error

    async def write_file(self, path: Path, data: str | bytes, *, append: bool = False, mode: int | None = None) -> None:
        """Writes a file as a command in the jail would, and makes missing directories."""
        parts = parts_of(data)
        for number, part in enumerate(parts, 1):
            params = {"data": part, "encoding": "base64", "append": append or number > 1, "mode": mode if number == len(parts) else None}
            await self._channel.call_in_scope("write_file", {**path_parameters(path), **params})

    async def list_dir(self, path: Path = ".") -> list[Entry]:
        entries = (await self._channel.call_in_scope("list_dir", path_parameters(path)))["entries"]
        names = [base64.b64decode(entry["name_base64"]).decode(errors="surrogateescape") if "name_base64" in entry else entry["name"]
                 for entry in entries]
        return [Entry.from_record(entry, name=name) for entry, name in zip(entries, names)]

    async def delegate(self, policy: Policy) -> AsyncScope:
        """The same jail with less, as for a sub-agent. Asking for more raises `PolicyError`."""
        if not isinstance(policy, Policy):
            raise PolicyError(f"expected a Policy, not {type(policy).__name__}. Write Policy(read_only=True)")
        return AsyncScope(await self._channel.narrowed(narrowing(policy._given())))

    async def programs(self, names: Sequence[str] = _discovery.USEFUL_PROGRAMS) -> dict[str, str]:
        """Which of these programs the jail has, and where."""
        return _discovery.found_programs(await self.run(_discovery.search_command(names), timeout=30))

    async def describe(self) -> str:
        """A few lines for a model's prompt: where commands run, what they may do, and which programs there are."""
        status = await self._channel.call("status", {})
        found = {}
        if names := _discovery.names_to_search(self._channel):
            with contextlib.suppress(CommandError):  # the jail has no shell, or may not run it
                found = await self.programs(names)
        return _discovery.description(status, self._channel, found)


class AsyncSandbox(AsyncScope):
    """One jail, for asyncio. It starts with `async with` or `start()`. The arguments are those of `Sandbox`.

    Callbacks run in the event loop, and may be coroutine functions. Cancelling a task ends the command that it awaits.
    """

    def __init__(self, policy: Policy | None = None, *, workspace: Path | None = None, launcher: Sequence[str] | None = None,
                 binary: Path | None = None, on_question: Callable[[Question], Answer | bool | None | Awaitable[Answer | bool | None]] | None = None,
                 on_denial: Callable[[Denial], object] | None = None) -> None:
        super().__init__(None)
        self._launch = Launch(policy, workspace, launcher, binary, on_question, on_denial)

    async def start(self) -> AsyncSandbox:
        """Returns when the jail is up, and raises `StartError` if it cannot be built."""
        if self._opened is None:
            launch = replace(self._launch, on_question=in_this_loop(self._launch.on_question), on_denial=in_this_loop(self._launch.on_denial))
            channel = await open_jail(launch, wait_in_task)
            self._opened = self._opened or channel  # of two tasks that start it at once, the first wins
        return self

    async def close(self) -> int:
        """Ends the jail and all in it. Returns sandy-net's exit status: 0, or 123 with `fail_on_deny`."""
        status: int = await self._channel.wait(self._channel.jail.connection.close()) if self._opened else 0
        return status

    async def __aenter__(self) -> AsyncSandbox:
        return await self.start()

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def status(self) -> dict[str, Any]:
        """The jail's `name`, `run` id, `level`, `workspace`, counts and waiting `questions`."""
        return await self._channel.call("status", {})

    async def allow(self, *rules: str) -> None:
        """Allows more destinations from now on. A deny rule still wins."""
        await self._channel.call("allow", {"rules": as_words("allow", rules)})

    async def deny(self, *rules: str) -> None:
        """Refuses destinations from now on, and resets their open connections."""
        await self._channel.call("deny", {"rules": as_words("deny", rules)})

    async def answer(self, question: Question | str, answer: Answer) -> None:
        """Answers a question that `on_question` has left open, or the one that waits for a host."""
        asked = Question(host=question) if isinstance(question, str) else question
        await self._channel.call("answer", {"host": asked.host, "id": asked.id, "answer": answer})

    async def diff(self, *paths: Path) -> Diff:
        """The changes that wait in the overlay, and those to held files."""
        reply = await self._channel.call("diff", {"paths": as_words("paths", paths) or None})
        return Diff(tuple(map(Change.from_record, reply["changes"])), reply["patch"], reply.get("truncated", False))

    async def apply(self, *paths: Path, force: bool = False) -> Applied:
        """Makes waiting changes in the real workspace. A held file is applied only if a path names it."""
        reply = await self._channel.call("apply", {"paths": as_words("paths", paths) or None, "force": force})
        return Applied(tuple(map(Change.from_record, reply["applied"])), tuple(map(Change.from_record, reply["refused"])), reply["restarted"])

    async def discard(self, *paths: Path) -> None:
        """Drops waiting changes."""
        await self._channel.call("discard", {"paths": as_words("paths", paths) or None})


def in_this_loop(callback: Callable[[T], Any] | None) -> Callable[[T], Any] | None:
    """Makes a function for another thread, which runs the callback in the current event loop and waits for it."""
    import asyncio

    if callback is None:
        return None
    loop = asyncio.get_running_loop()

    async def call(argument: T) -> Any:
        outcome = callback(argument)
        return await outcome if isinstance(outcome, Awaitable) else outcome

    return lambda argument: None if loop.is_closed() else asyncio.run_coroutine_threadsafe(call(argument), loop).result()
