"""An MCP server, on the official SDK, whose tools work in a sandbox. Its clients cannot change the policy."""
from __future__ import annotations

from importlib import metadata

from ._async import AsyncScope
from ._errors import needs_extra
from ._sync import Scope, both_ways
from ._toolbox import SECONDS, TEXT_BYTES, Toolbox

with needs_extra("mcp"):
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

__all__ = ["sandbox_server"]


def sandbox_server(box: Scope | AsyncScope, *, timeout: float = SECONDS, max_output: int = TEXT_BYTES) -> MCPServer[None]:
    """A server to `run()`, or to add your own tools to. Its instructions describe the sandbox."""
    in_thread, in_task = both_ways(box)
    server: MCPServer[None] = MCPServer("sandy-net", version=metadata.version("sandy-net"), instructions=in_thread.describe(), log_level="WARNING")
    toolbox = Toolbox(in_task, ToolError, timeout, max_output)
    for tool in toolbox.tools():
        only_reads = tool in (toolbox.read_file, toolbox.list_dir)
        server.add_tool(tool, annotations=ToolAnnotations(read_only_hint=only_reads), structured_output=False)
    return server
