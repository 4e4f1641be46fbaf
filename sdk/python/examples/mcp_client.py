"""python mcp_client.py HOST: the official MCP client starts sandy-net-mcp, which may reach only HOST, and runs a command."""
import asyncio
import sys

from mcp import Client, StdioServerParameters
from mcp.types import TextContent


async def main(host: str) -> None:
    async with Client(StdioServerParameters(command="sandy-net-mcp", args=["--workspace", ".", "--allow", host])) as client:
        print(client.instructions)
        result = await client.call_tool("run_command", {"command": f"curl -sS http://{host}/hello http://tracker.example/"})
        print(*(part.text for part in result.content if isinstance(part, TextContent)))


asyncio.run(main(sys.argv[1]))
