"""Finds the useful programs of a jail, and describes them and the policy to a model."""
from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._channel import Channel
from ._policy import as_words
from ._results import Result, join_lines, one_line

PURPOSES = {
    "search": "rg grep fd fdfind find",
    "text and data": "jq yq sed awk diff patch sqlite3",
    "version control": "git gh",
    "downloads": "curl wget",
    "archives": "tar unzip",
    "interpreters": "bash python3 node deno bun ruby perl php java",
    "compilers": "gcc g++ clang go rustc javac tsc dotnet",
    "build and packages": "make cmake ninja cargo npm pnpm yarn uv pip mvn gradle",
}
USEFUL_PROGRAMS = tuple(" ".join(PURPOSES.values()).split())
ITEMS_SHOWN = 20
SEARCH = 'for name; do path=$(command -v -- "$name") && printf "%s\\0%s\\0" "$name" "$path"; done; true'


def search_command(names: Sequence[str]) -> list[str]:
    """It looks the programs up, and runs none of them."""
    return ["/bin/sh", "-c", SEARCH, "sh", *as_words("names", names)]


def found_programs(search: Result) -> dict[str, str]:
    words = search.check().stdout.split("\0")
    return dict(zip(words[::2], words[1::2]))


def listing(items: Iterable[Any]) -> str:
    words = [one_line(os.fspath(item)) for item in dict.fromkeys(items)]
    more = len(words) - ITEMS_SHOWN
    return ", ".join(words[:ITEMS_SHOWN]) + (f" and {more} more" if more > 0 else "")


def sentence(label: str, items: Iterable[Any]) -> str:
    return f" {label}: {text}." if (text := listing(items)) else ""


def collected(key: str, layers: Sequence[Mapping[str, Any]]) -> list[Any]:
    return [item for layer in layers for item in layer.get(key) or ()]


def layers_of(channel: Channel) -> list[Mapping[str, Any]]:
    return [channel.jail.policy._given(), *channel.narrowings]


def names_to_search(channel: Channel) -> list[str]:
    """Empty if the policy lists the commands that may run: that list says it all, and may lack the shell."""
    layers = layers_of(channel)
    return [] if collected("allow_command", layers) else [name for name in USEFUL_PROGRAMS if name not in collected("deny_command", layers)]


def is_cut_off(layer: Mapping[str, Any], flag: str, key: str) -> bool:
    return bool(layer.get(flag)) or layer.get(key) == ()


def network(status: Mapping[str, Any], channel: Channel) -> str:
    if any(is_cut_off(layer, "no_network", "allow") for layer in channel.narrowings):
        return "Network: none."
    text = "Network: open." if status["level"] == "permissive" else sentence("Network, only", status["allow"]).lstrip() or "Network: none."
    text += "".join(sentence("Of that, you have only", layer.get("allow", ())) for layer in channel.narrowings)
    text += " The user is asked about other hosts." if channel.jail.policy.ask else ""
    return text + sentence("Refused", collected("deny", [status, *channel.narrowings]))


def files(status: Mapping[str, Any], layers: Sequence[Mapping[str, Any]]) -> str:
    jail, *narrowings = layers
    narrowed = [layer["write"] for layer in narrowings if layer.get("write")]
    if any(is_cut_off(layer, "read_only", "write") for layer in narrowings):
        text = "Files: read-only."
    else:
        workspace = [] if jail.get("read_only") else [status["workspace"]]
        text = sentence("Files, writable", narrowed[-1] if narrowed else [*workspace, "/tmp", *jail.get("write", ())]).lstrip()
        text += " Changes wait for the user's review." if status["overlay"] else ""
    return text + sentence("Hidden", collected("hide", layers)) + sentence("Protected", collected("protect", layers))


def commands(layers: Sequence[Mapping[str, Any]]) -> str:
    allowed = "".join(sentence("Only these commands may run", layer.get("allow_command", ())) for layer in layers)
    return (allowed + sentence("Refused commands", collected("deny_command", layers))).lstrip()


def programs(found: Mapping[str, str]) -> str:
    groups = [f"{text} ({purpose})" for purpose, names in PURPOSES.items() if (text := listing(filter(found.get, names.split())))]
    return f"Programs: {'; '.join(groups)}." if groups else ""


def description(status: Mapping[str, Any], channel: Channel, found: Mapping[str, str]) -> str:
    directory = one_line(status["directory"])
    if not status["jailed"]:
        return join_lines(f"Commands run in {directory}, with no sandbox.", programs(found))
    layers = layers_of(channel)
    return join_lines(f"Commands run in a sandbox, in {directory}.", network(status, channel), files(status, layers), commands(layers),
                      programs(found), "A [blocked] line in a result is the user's policy. Do not work around it: tell the user its fix.")
