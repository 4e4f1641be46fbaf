"""What calls return, and the short text that a model gets."""
from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

from ._errors import CommandError, OutputError

Command = str | Sequence[str]
Answer = Literal["once", "run", "always", "no"]
T = TypeVar("T", bound="Message")

DENIALS_SHOWN = 10
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def one_line(text: str) -> str:
    """The workload chooses file names, and must not be able to add lines with them."""
    return CONTROL_CHARACTERS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


@dataclass(frozen=True, kw_only=True)
class Message:
    record: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """All that sandy-net sent, including members that a later release adds."""

    @classmethod
    def from_record(cls: type[T], record: Mapping[str, Any], **more: Any) -> T:
        known = {member.name: record[member.name] for member in fields(cls) if member.name in record}
        return cls(**{**known, **more, "record": record})


@dataclass(frozen=True, kw_only=True)
class Denial(Message):
    """Something that the jail refused. The fields are those of its audit record."""

    kind: str = ""
    verdict: str = "deny"
    reason: str | None = None
    detail: str | None = None
    fix: str | None = None
    """The option that would allow it."""
    host: str | None = None
    port: int | None = None
    method: str | None = None
    path: str | None = None
    op: str | None = None
    rule: str | None = None
    exe: str | None = None
    args: str | None = None
    pid: int | None = None
    ts: str | None = None
    count: int = 1

    @property
    def target(self) -> str:
        if self.host:
            host = f"[{self.host}]" if self.port and ":" in self.host and not self.host.startswith("[") else self.host
            return host + (f":{self.port}" if self.port else "") + (self.path or "")
        return self.path or self.exe or self.op or self.kind

    def __str__(self) -> str:
        advice = f". The user can allow it with: {self.fix}" if self.fix else ""
        return one_line(f"[blocked] {self.target}: {self.detail or self.reason}{advice}")


def denial_lines(denials: Iterable[Denial]) -> list[str]:
    lines = list(dict.fromkeys(str(denial) for denial in denials if denial.verdict != "would-deny"))
    more = len(lines) - DENIALS_SHOWN
    return lines[:DENIALS_SHOWN] + ([f"[blocked] and {more} more"] if more > 0 else [])


def join_lines(*parts: str | None) -> str:
    return "\n".join(trimmed for part in parts if (trimmed := (part or "").rstrip("\n")))


@dataclass(frozen=True, kw_only=True)
class Result(Message):
    """How a command ended. `str(result)` is a short text for a model."""

    command: Command = field(default="", repr=False)
    status: int
    """The exit status: 128+N after signal N, 124 after a timeout, 125 to 127 if it could not start."""
    raw_stdout: bytes = b""
    raw_stderr: bytes = b""
    started: bool = True
    timed_out: bool = False
    truncated: bool = False
    denials: tuple[Denial, ...] = ()
    errors: tuple[Denial, ...] = ()
    """The records of what failed for another reason, such as a host that is down or a refused system call."""
    ms: float = 0
    error: str | None = None

    @classmethod
    def from_reply(cls, reply: Mapping[str, Any], command: Command, stdout: bytes, stderr: bytes) -> Result:
        record = {name: value for name, value in reply.items() if name not in ("stdout", "stderr")}
        lists = {name: tuple(map(Denial.from_record, reply.get(name, ()))) for name in ("denials", "errors")}
        return cls.from_record(record, command=command, raw_stdout=stdout, raw_stderr=stderr, **lists)

    @property
    def stdout(self) -> str:
        """As UTF-8, with U+FFFD for other bytes. `raw_stdout` has the bytes."""
        return self.raw_stdout.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.raw_stderr.decode(errors="replace")

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    def check(self) -> Result:
        """Returns the result if the command succeeded, and raises `CommandError` if not."""
        if not self.ok:
            raise CommandError(self)
        return self

    def json(self) -> Any:
        """Standard output, parsed as JSON."""
        self._require_whole_output()
        try:
            return json.loads(self.raw_stdout)
        except (ValueError, RecursionError) as error:
            raise OutputError(join_lines(f"the output is not JSON: {error}", self.stderr[-500:], self._ending())) from error

    def parse(self, parser: str | None = None) -> Any:
        """Standard output, parsed by the jc library. Without `parser`, the command's name chooses one."""
        from . import _parsing

        self._require_whole_output()
        if not self.ok and not self.raw_stdout:
            raise OutputError(f"the command failed, and printed nothing to parse:\n{self}")
        return _parsing.parse(self.stdout, parser or _parsing.parser_for(self.command))

    def text(self) -> str:
        """The output, how the command ended, and each denial with its fix."""
        return join_lines(self.stdout, self.stderr.rstrip("\n") and f"[stderr]\n{self.stderr}", self._ending())

    __str__ = text

    def notes(self) -> str:
        """What `text()` adds to the output, without the exit status, for frameworks that report that themselves."""
        return self._ending(with_status=False)

    def _ending(self, with_status: bool = True) -> str:
        status = "[timed out]" if self.timed_out else f"[exit status {self.status}]" if with_status else None
        return join_lines("[output truncated]" if self.truncated else None, self.error and f"[error] {self.error}", status,
                          *denial_lines(self.denials))

    def _require_whole_output(self) -> None:
        """A table that was cut would parse, and silently lack rows."""
        if self.timed_out:
            raise OutputError("the output is incomplete, because the command timed out")
        if self.truncated and self.record.get("stdout_bytes") != len(self.raw_stdout):
            raise OutputError("the output is incomplete, because it was truncated. Raise max_output")


@dataclass(frozen=True)
class Output:
    """A piece of a running command's output."""

    stream: Literal["stdout", "stderr"]
    data: str
    """As text. No character is split between two pieces."""
    raw: bytes = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Question(Message):
    """A connection to an unlisted host, or a command that a rule refuses, which waits for an answer."""

    kind: Literal["host", "command"] = "host"
    host: str
    """For a command, only a name for the question."""
    id: int | None = None
    port: int | None = None
    exe: str | None = None
    command: str | None = None
    rule: str | None = None


@dataclass(frozen=True, kw_only=True)
class Entry(Message):
    """A name in a directory."""

    name: str
    type: Literal["file", "directory", "symlink", "other"]
    size: int = 0
    mode: int = 0
    mtime: float = 0
    target: str | None = None


@dataclass(frozen=True, kw_only=True)
class Change(Message):
    """A change that waits for `apply`, as `sandy-net diff --json` has it."""

    path: str
    change: str = ""
    type: str = ""
    protected: bool = False
    conflict: bool = False
    held: bool = False
    reason: str | None = None
    """Why `apply` refused it."""


@dataclass(frozen=True)
class Diff:
    changes: tuple[Change, ...]
    patch: str
    truncated: bool


@dataclass(frozen=True)
class Applied:
    applied: tuple[Change, ...]
    refused: tuple[Change, ...]
    restarted: bool
    """With an overlay, a new jail has taken the place of the old, with an empty /tmp."""
