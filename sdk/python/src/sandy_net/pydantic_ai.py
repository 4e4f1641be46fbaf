"""PydanticAI: a toolset that runs commands, and reads and writes files, in a sandbox."""
from __future__ import annotations

from typing import Any

from ._async import AsyncScope
from ._errors import needs_extra
from ._sync import Scope, both_ways
from ._toolbox import SECONDS, TEXT_BYTES, Toolbox

with needs_extra("pydantic-ai"):
    from pydantic_ai import FunctionToolset, ToolFailed

__all__ = ["sandbox_toolset"]


def sandbox_toolset(box: Scope | AsyncScope, *, timeout: float = SECONDS, max_output: int = TEXT_BYTES,
                    id: str | None = None) -> FunctionToolset[Any]:
    """For `Agent(toolsets=[...])`. Its instructions describe the sandbox as it is at each step."""
    scope = both_ways(box)[1]

    async def instructions() -> str:
        return await scope.describe()

    return FunctionToolset(Toolbox(scope, ToolFailed, timeout, max_output).tools(), id=id, instructions=instructions)
