"""Turns the arguments of calls into the protocol's parameters."""
from __future__ import annotations

import base64
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from ._errors import RequestError
from ._policy import as_word, as_words, narrowing
from ._results import Command

Path = str | os.PathLike[str]
PART_BYTES = 8 << 20  # in Base64 it stays under the limit of a request


class RunOptions(TypedDict, total=False):
    """The keywords of `run`, `stream` and `spawn`. From `allow` on, they narrow the policy for this one command."""

    timeout: float | None
    stdin: str | bytes | None
    cwd: Path | None
    env: Mapping[str, str] | None
    unset: Sequence[str] | None
    max_output: int | None
    tty: bool
    rows: int
    columns: int
    allow: Sequence[str] | None
    deny: Sequence[str] | None
    no_network: bool
    write: Sequence[Path] | None
    hide: Sequence[Path] | None
    protect: Sequence[Path] | None
    read_only: bool
    allow_command: Sequence[str] | None
    deny_command: Sequence[str] | None


def as_bytes(data: str | bytes) -> bytes:
    try:
        return data.encode(errors="surrogateescape") if isinstance(data, str) else bytes(memoryview(data))
    except (TypeError, UnicodeError) as error:
        raise RequestError(f"expected text or bytes: {error}") from error


def as_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def parts_of(data: str | bytes) -> list[str]:
    """At least one, so that empty data is written too."""
    raw = as_bytes(data)
    return [as_base64(raw[start:start + PART_BYTES]) for start in range(0, len(raw) or 1, PART_BYTES)]


def path_parameters(path: Path) -> dict[str, Any]:
    raw = as_bytes(as_word("path", path))
    try:
        return {"path": raw.decode()}
    except UnicodeDecodeError:
        return {"path_base64": as_base64(raw)}


def command_parameters(command: Command, options: RunOptions) -> dict[str, Any]:
    if unknown := sorted(options.keys() - RunOptions.__optional_keys__):
        raise TypeError(f"unexpected keyword {', '.join(unknown)}. A command takes: {', '.join(RunOptions.__annotations__)}")
    rest: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    params: dict[str, Any] = {name: rest.pop(name) for name in ("timeout", "max_output", "tty", "rows", "columns") if name in rest}
    params["command"] = as_word("command", command) if isinstance(command, str) else as_words("command", command)
    if "stdin" in rest:
        params["stdin"] = as_base64(as_bytes(rest.pop("stdin")))
    if "cwd" in rest:
        params["cwd"] = as_word("cwd", rest.pop("cwd"))
    if "env" in rest:
        params["env"] = {as_word("env", name): as_word("env", value) for name, value in dict(rest.pop("env")).items()}
    if "unset" in rest:
        params["unset"] = as_words("unset", rest.pop("unset"))
    return {**params, **narrowing(rest), "encoding": "base64"}
