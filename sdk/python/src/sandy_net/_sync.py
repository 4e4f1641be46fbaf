"""The blocking classes. Each wraps its twin in _async.py, on a channel that waits in the calling thread."""
from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ._async import AsyncProcess, AsyncSandbox, AsyncScope, StreamResult
from ._channel import complete, wait_in_task, wait_in_thread
from ._discovery import USEFUL_PROGRAMS
from ._launch import Launch, open_jail
from ._policy import Policy
from ._requests import Path, RunOptions
from ._results import Answer, Applied, Command, Denial, Diff, Entry, Output, Question, Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Process:
    """A command in the background. Iterate over it for its output. Leaving `with` kills it."""

    def __init__(self, twin: AsyncProcess) -> None:
        self._twin = twin

    @property
    def running(self) -> bool:
        return self._twin.running

    def send(self, data: str | bytes) -> None:
        """Writes to its input, and returns when that has taken the data."""
        complete(self._twin.send(data))

    def close_stdin(self) -> None:
        complete(self._twin.close_stdin())

    def signal(self, signal: int | str = "TERM") -> None:
        """Signals its process group, if it is still running."""
        complete(self._twin.signal(signal))

    def kill(self) -> None:
        """Ends it and all that it has started, and waits for that."""
        complete(self._twin.kill())

    def resize(self, rows: int, columns: int) -> None:
        complete(self._twin.resize(rows, columns))

    def wait(self) -> Result:
        """The result holds the output that you have not read by iterating."""
        return complete(self._twin.wait())

    def __iter__(self) -> Process:
        return self

    def __next__(self) -> Output:
        if (piece := complete(self._twin._next())) is None:
            raise StopIteration
        return piece

    def __enter__(self) -> Process:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class Stream(StreamResult):
    """A command's output as it comes. Iterating starts the command, and leaving the loop early ends it."""

    def __init__(self, start: Callable[[], Process]) -> None:
        self._start = start

    def __iter__(self) -> Generator[Output, None, None]:
        process = self._start()
        try:
            yield from process
            self._result = process.wait()
        finally:  # It does not wait, since the garbage collector may run this on any thread.
            process._twin._request_kill()


class Scope:
    """Runs commands and moves files in a jail. A sandbox is one, and `delegate` makes a narrower one that cannot widen itself."""

    def __init__(self, twin: AsyncScope) -> None:
        self._twin = twin

    def run(self, command: Command, **options: Unpack[RunOptions]) -> Result:
        """Runs a string in the shell, or a list of words. A command that fails is a result, not an error."""
        return complete(self._twin.run(command, **options))

    def spawn(self, command: Command, **options: Unpack[RunOptions]) -> Process:
        """Starts a command in the background. Without `stdin`, its input stays open for `send`."""
        return Process(complete(self._twin.spawn(command, **options)))

    def stream(self, command: Command, **options: Unpack[RunOptions]) -> Stream:
        """Like `run`, but gives the output as it comes."""
        options["stdin"] = options.get("stdin") or b""
        return Stream(lambda: self.spawn(command, **options))

    def read_bytes(self, path: Path, *, offset: int = 0, length: int | None = None) -> bytes:
        """Reads a file as the jail sees it: all of it, or up to `length` bytes."""
        return complete(self._twin.read_bytes(path, offset=offset, length=length))

    def read_file(self, path: Path, encoding: str = "utf-8") -> str:
        """Reads a text file, with its line endings as they are."""
        return complete(self._twin.read_file(path, encoding))

    def write_file(self, path: Path, data: str | bytes, *, append: bool = False, mode: int | None = None) -> None:
        """Writes a file as a command in the jail would, and makes missing directories."""
        complete(self._twin.write_file(path, data, append=append, mode=mode))

    def list_dir(self, path: Path = ".") -> list[Entry]:
        return complete(self._twin.list_dir(path))

    def delegate(self, policy: Policy) -> Scope:
        """The same jail with less, as for a sub-agent. Asking for more raises `PolicyError`."""
        return Scope(complete(self._twin.delegate(policy)))

    def programs(self, names: Sequence[str] = USEFUL_PROGRAMS) -> dict[str, str]:
        """Which of these programs the jail has, and where."""
        return complete(self._twin.programs(names))

    def describe(self) -> str:
        """A few lines for a model's prompt: where commands run, what they may do, and which programs there are."""
        return complete(self._twin.describe())


class Sandbox(Scope):
    """One jail, which is up when this returns. It ends with `with`, `close()`, or the program. Threads may share it.

    workspace: the directory that commands start in and may change. By default the git repository or the working directory.
    launcher: words that start sandy-net elsewhere, such as `["ssh", "HOST"]`.
    binary: the sandy-net program; with a launcher, its path on the other side.
    on_question: decides about a host that is not on the allowlist. True means "once", and None leaves it to `answer`.
    on_denial: hears each denial in the jail, in order.
    """

    _twin: AsyncSandbox

    def __init__(self, policy: Policy | None = None, *, workspace: Path | None = None, launcher: Sequence[str] | None = None,
                 binary: Path | None = None, on_question: Callable[[Question], Answer | bool | None] | None = None,
                 on_denial: Callable[[Denial], object] | None = None) -> None:
        super().__init__(AsyncSandbox())
        self._twin._opened = complete(open_jail(Launch(policy, workspace, launcher, binary, on_question, on_denial), wait_in_thread))

    def close(self) -> int:
        """Ends the jail and all in it. Returns sandy-net's exit status: 0, or 123 with `fail_on_deny`."""
        return complete(self._twin.close())

    def __enter__(self) -> Sandbox:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def status(self) -> dict[str, Any]:
        """The jail's `name`, `run` id, `level`, `workspace`, counts and waiting `questions`."""
        return complete(self._twin.status())

    def allow(self, *rules: str) -> None:
        """Allows more destinations from now on. A deny rule still wins."""
        complete(self._twin.allow(*rules))

    def deny(self, *rules: str) -> None:
        """Refuses destinations from now on, and resets their open connections."""
        complete(self._twin.deny(*rules))

    def answer(self, question: Question | str, answer: Answer) -> None:
        """Answers a question that `on_question` has left open, or the one that waits for a host."""
        complete(self._twin.answer(question, answer))

    def diff(self, *paths: Path) -> Diff:
        """The changes that wait in the overlay, and those to held files."""
        return complete(self._twin.diff(*paths))

    def apply(self, *paths: Path, force: bool = False) -> Applied:
        """Makes waiting changes in the real workspace. A held file is applied only if a path names it."""
        return complete(self._twin.apply(*paths, force=force))

    def discard(self, *paths: Path) -> None:
        """Drops waiting changes."""
        complete(self._twin.discard(*paths))


def run(command: Command, policy: Policy | None = None, *, workspace: Path | None = None, launcher: Sequence[str] | None = None,
        binary: Path | None = None, **options: Unpack[RunOptions]) -> Result:
    """Runs one command in a jail of its own."""
    with Sandbox(policy, workspace=workspace, launcher=launcher, binary=binary) as box:
        return box.run(command, **options)


def both_ways(box: Scope | AsyncScope) -> tuple[Scope, AsyncScope]:
    """A blocking and an asyncio view of one scope, for frameworks that call tools in either way."""
    channel = (box._twin if isinstance(box, Scope) else box)._channel
    return Scope(AsyncScope(replace(channel, wait=wait_in_thread))), AsyncScope(replace(channel, wait=wait_in_task))
