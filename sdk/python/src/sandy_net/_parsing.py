"""Chooses jc's parser for a command, and runs it."""
from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from typing import Any

from ._errors import OutputError, needs_extra

with needs_extra("jc"):
    import jc


def words_of(command: str | Sequence[str]) -> list[str]:
    """Empty for a pipeline or a list, whose output is not that of its first word."""
    if not isinstance(command, str):
        return list(command)
    lexer = shlex.shlex(command.strip().replace("\n", ";"), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    return [] if any(word and set(word) <= set("|&;()") for word in words) else words


def parser_for(command: str | Sequence[str]) -> str:
    parsers = {known: info["name"] for info in jc.all_parser_info() for known in info.get("magic_commands", ())}
    words = words_of(command)
    words[:1] = map(os.path.basename, words[:1])
    for length in (3, 2, 1):
        if parser := parsers.get(" ".join(words[:length])):
            return str(parser)
    raise OutputError(f'jc has no parser for the command {command!r}. Name one, as in parse("csv"); jc.parser_mod_list() lists them')


def parse(output: str, parser: str) -> Any:
    # jc.parse imports whatever name it is given.
    if parser.replace("-", "_") not in jc.standard_parser_mod_list(show_hidden=True):
        raise OutputError(f"jc has no parser {parser!r} for whole outputs; jc.standard_parser_mod_list() lists them")
    try:
        return jc.parse(parser, output, quiet=True)
    except Exception as error:  # its parsers raise whatever their input leads to
        raise OutputError(f"jc's parser {parser!r} cannot read the output: {error!r}") from error
