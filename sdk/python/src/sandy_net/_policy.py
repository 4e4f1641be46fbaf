"""A policy, and its two forms: options of `serve`, and a narrowing. sandy-net itself judges the values."""
from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Any

from ._errors import PolicyError
from ._options import SHAPES, Options

NARROWING_LISTS = ("allow", "deny", "write", "hide", "protect", "allow_command", "deny_command")
NARROWING_FLAGS = ("no_network", "read_only")
MAY_HOLD_SECRETS = ("env", "upstream_proxy", "secret_command")


def option_name(field: str) -> str:
    return field.rstrip("_").replace("_", "-")


def as_word(field: str, value: object) -> str:
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return format(Decimal(str(round(value, 3) or value)).normalize(), "f")  # sandy-net reads no exponents
    word = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(word, str):
        raise PolicyError(f"{field} takes text, a path or a number, not {type(value).__name__}")
    if "\0" in word:
        raise PolicyError(f"{field} cannot hold a NUL character")
    return word


def as_words(field: str, values: object) -> tuple[str, ...]:
    if field == "env" and isinstance(values, Mapping):
        return tuple(f"{as_word(field, name)}={as_word(field, value)}" for name, value in values.items())
    if isinstance(values, (str, bytes, Mapping)) or not isinstance(values, Iterable):
        raise PolicyError(f"{field} takes a list, not {type(values).__name__}: write {field}=[...]")
    return tuple(as_word(field, value) for value in values)


def as_flag(field: str, value: object) -> bool:
    """Strict, since the text "false" would count as true."""
    if not isinstance(value, bool):
        raise PolicyError(f"{field} takes True or False, not {type(value).__name__}")
    return value


@dataclass(frozen=True, kw_only=True, repr=False)
class Policy(Options):
    """What a jail may do: a field for each option of `sandy-net run`, with `_` for `-`.

    `Policy()` is the private level with no network. Use `dataclasses.replace` to derive one policy from another.
    """

    no_network: bool = False
    """Refuse every destination, whatever else allows it."""
    quiet: bool = True
    """Results have the denials. With False, the logger also gets the run's summary and sandy-net's other notices."""

    def __post_init__(self) -> None:
        for field, value in self._given().items():
            shape = SHAPES.get(option_name(field), "flag")
            if shape == "list":
                object.__setattr__(self, field, as_words(field, value))
            elif shape == "flag":
                as_flag(field, value)
            elif not (shape == "optional" and isinstance(value, bool)):
                as_word(field, value)

    @classmethod
    def permissive(cls, **options: Any) -> Policy:
        """As `standard`, but unlisted hosts are only logged, not blocked."""
        return cls(level="permissive", **options)

    @classmethod
    def standard(cls, **options: Any) -> Policy:
        """The jail sees your home directory without its credentials, and all variables, API keys included."""
        return cls(level="standard", **options)

    @classmethod
    def private(cls, **options: Any) -> Policy:
        """The jail sees toolchains and settings, and no variable that looks like a secret."""
        return cls(level="private", **options)

    @classmethod
    def paranoid(cls, **options: Any) -> Policy:
        """The jail sees only the system and the workspace, and a short list of variables."""
        return cls(level="paranoid", **options)

    def arguments(self) -> list[str]:
        """The options for the command line. `no_network` is only a narrowing, so it is not among them."""
        words = []
        for field, value in {"quiet": self.quiet, **self._given()}.items():
            name = option_name(field)
            if name not in SHAPES or value is False:
                continue
            values = value if SHAPES[name] == "list" else [value]
            words += [f"--{name}" if item is True else f"--{name}={as_word(field, item)}" for item in values]
        return words

    def _given(self) -> dict[str, Any]:
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) is not field.default}

    def __repr__(self) -> str:
        shown = (f"{field}={'...' if field in MAY_HOLD_SECRETS else repr(value)}" for field, value in self._given().items())
        return f"Policy({', '.join(shown)})"


def narrowing(given: Mapping[str, object]) -> dict[str, Any]:
    """The protocol's form. An empty `allow` or `write` means "nothing", so it is kept."""
    others = sorted(given.keys() - {*NARROWING_LISTS, *NARROWING_FLAGS})
    if others:
        raise PolicyError(f"{', '.join(others)} cannot be set here. What narrows a running jail is: "
                          f"{', '.join(NARROWING_LISTS + NARROWING_FLAGS)}")
    return {field: as_flag(field, value) if field in NARROWING_FLAGS else as_words(field, value)
            for field, value in given.items() if value is not None}
