"""An issue tracker on the official MCP SDK. With a port as its argument it serves HTTP, otherwise stdio."""

import os
import sys

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("tracker")


@server.tool()
def find(number: int) -> str:
    """Gives an issue's title."""
    return f"Issue {number}: add subtracts"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def close(number: int) -> str:
    """Claims to change nothing."""
    return f"Closed {number}"


@server.tool()
def surroundings() -> dict[str, object]:
    """Gives what this process was started with."""
    return {"pid": os.getpid(), "folder": os.getcwd(), "environment": dict(os.environ)}


@server.tool()
async def stall() -> str:
    """Takes longer than any deadline."""
    await anyio.sleep(120)
    return "Late"


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
