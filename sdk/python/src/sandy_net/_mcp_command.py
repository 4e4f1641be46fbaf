"""sandy-net-mcp [options of run]: the MCP server on standard input and output."""
from __future__ import annotations

import argparse
import math
import sys
from dataclasses import fields
from typing import Any

from ._errors import SandyNetError
from ._options import SHAPES
from ._policy import Policy, option_name
from ._sync import Sandbox
from ._toolbox import SECONDS, TEXT_BYTES

REFUSED = 125
PARSING: dict[str, dict[str, Any]] = {
    "flag": {"action": "store_true"}, "single": {}, "optional": {"nargs": "?", "const": True}, "list": {"action": "append"},
}


def parse_arguments() -> tuple[Policy, float, int]:
    parser = argparse.ArgumentParser(
        "sandy-net-mcp", usage="%(prog)s [OPTIONS]", allow_abbrev=False,
        description="An MCP server whose tools run commands, and read and write files, in one jail. "
                    "It takes the options that `sandy-net serve --help` lists, and --no-network.")
    parser.add_argument("--command-timeout", type=float, default=SECONDS, metavar="SECONDS", help="the longest that a command may run (default 120)")
    parser.add_argument("--max-output", type=int, default=TEXT_BYTES, metavar="BYTES", help="the most that a tool returns of a stream or file "
                        "(default %(default)s)")
    for field in fields(Policy):
        name = option_name(field.name)
        parser.add_argument(f"--{name}", dest=field.name, help=argparse.SUPPRESS, **PARSING[SHAPES.get(name, "flag")])
    given = vars(parser.parse_args())
    timeout, max_output = given.pop("command_timeout"), given.pop("max_output")
    if not 0 < timeout < math.inf or max_output < 100:
        parser.error("--command-timeout must be over 0, and --max-output at least 100")
    return Policy(**given), timeout, max_output


def main() -> int:
    try:
        policy, timeout, max_output = parse_arguments()
        from .mcp import sandbox_server

        with Sandbox(policy) as box:
            sandbox_server(box, timeout=timeout, max_output=max_output).run()
            return box.close()
    except (SandyNetError, ImportError) as error:
        print(f"sandy-net-mcp: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return 130
