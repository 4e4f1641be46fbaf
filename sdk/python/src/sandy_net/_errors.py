"""Everything that the library raises."""
from __future__ import annotations

from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._results import Denial, Result


class SandyNetError(Exception):
    """The base of the library's errors."""


class BinaryNotFoundError(SandyNetError):
    """The sandy-net program, or the launcher, cannot be found or run."""


class PolicyError(SandyNetError, ValueError):
    """A policy has a value of the wrong type, or a narrowing asks for more than it may."""


class StartError(SandyNetError):
    """The jail did not start. Nothing has run."""


class ClosedError(SandyNetError):
    """The jail has ended, or the sandbox was never opened."""


class RequestError(SandyNetError):
    """sandy-net refused a request, or could not carry it out. The jail goes on."""

    code: int | None = None
    """The protocol's error code."""
    errno: int | None = None
    """For a file, the system's reason, such as `errno.ENOENT`."""
    denials: tuple[Denial, ...] = ()


class CommandError(SandyNetError):
    """From `Result.check()`: the command failed."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


class OutputError(SandyNetError, ValueError):
    """Output or a file is not in the form that was asked for."""


@contextmanager
def needs_extra(name: str) -> Iterator[None]:
    """Surrounds the imports of an optional dependency."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f'{error}. This needs the extra "{name}": in a clone of sandy-net, run pip install "./sdk/python[{name}]"',
                          name=error.name) from error
