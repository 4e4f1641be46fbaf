"""The tools that each framework offers to a model. None has a parameter that touches the policy.

The docstrings of the tools are what the model reads.
"""
from __future__ import annotations

import codecs
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ._async import AsyncScope
from ._errors import PolicyError, RequestError
from ._results import Result, join_lines, one_line

SECONDS = 120.0
TEXT_BYTES = 30_000
CAPTURED_BYTES = 8 << 20
ENTRIES_SHOWN = 1000


def without_middle(output: bytes, limit: int) -> bytes:
    """The end is kept too, since that is where a build or a test run sums up."""
    if len(output) <= limit:
        return output
    half = limit // 2
    return output[:half] + f"\n[{len(output) - 2 * half} bytes left out]\n".encode() + output[len(output) - half:]


def seconds(asked: float | None, longest: float) -> float:
    """The model may ask for less time than the program grants, but not for more."""
    return min(asked, longest) if asked and asked > 0 else longest


async def run_for_model(box: AsyncScope, command: str, timeout: float, max_output: int) -> Result:
    result = await box.run(command, timeout=timeout, max_output=CAPTURED_BYTES)
    return replace(result, raw_stdout=without_middle(result.raw_stdout, max_output), raw_stderr=without_middle(result.raw_stderr, max_output))


@dataclass(frozen=True)
class Toolbox:
    box: AsyncScope
    failure: Callable[[str], Exception]  # what the framework shows to the model, instead of ending its run
    timeout: float
    max_output: int

    def tools(self) -> list[Callable[..., Coroutine[Any, Any, str]]]:
        return [self.run_command, self.read_file, self.write_file, self.list_dir]

    async def run_command(self, command: str, timeout: float | None = None) -> str:
        """Run a command with /bin/sh in the sandbox. Returns its output, its exit status, and what the sandbox blocked.

        Each call starts a new shell, so `cd` and variables do not last. `timeout` is in seconds.
        """
        with self._reporting():
            return (await run_for_model(self.box, command, seconds(timeout, self.timeout), self.max_output)).text()

    async def read_file(self, path: str, offset: int = 0) -> str:
        """Read a text file in the sandbox. A long file comes in parts; `offset` is the byte to start at."""
        with self._reporting():
            data = await self.box.read_bytes(path, offset=offset, length=self.max_output + 1)
        if b"\0" in data:
            raise self.failure(f"{one_line(path)} is binary or UTF-16. Inspect or convert it with a command, such as od or iconv")
        decoder, is_last = codecs.getincrementaldecoder("utf-8")("replace"), len(data) <= self.max_output
        text = decoder.decode(data[:self.max_output], final=is_last)
        return text if is_last else f"{text}\n[the file goes on: offset={offset + self.max_output - len(decoder.getstate()[0])}]"

    async def write_file(self, path: str, content: str) -> str:
        """Create or replace a text file in the sandbox, and make its missing directories."""
        with self._reporting():
            await self.box.write_file(path, content)
        return f"wrote {one_line(path)}"

    async def list_dir(self, path: str = ".") -> str:
        """List a directory in the sandbox. The names of directories end in a slash."""
        with self._reporting():
            entries = await self.box.list_dir(path)
        names = [one_line(entry.record["name"]) + ("/" if entry.type == "directory" else "") for entry in entries[:ENTRIES_SHOWN]]
        more = len(entries) - len(names)
        return join_lines(*names, f"[and {more} more]" if more else None) or "[empty]"

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (RequestError, PolicyError) as error:
            raise self.failure(str(error)) from error
