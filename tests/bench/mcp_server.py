"""A real MCP server, built with the SDK, on loopback and behind a bearer token."""

import asyncio
import socket
from contextlib import asynccontextmanager, nullcontext

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from starlette.responses import RedirectResponse, Response

from tests.bench.waiting import until

TOKEN = "notes-t0ken-0123456789"


class Notes:
    def __init__(self):
        self.notes, self.requests, self.reads, self.cancelled = [], 0, 0, 0
        self.may_finish = asyncio.Event()  # clear it to make `add` slow
        self.may_finish.set()
        self.is_silent, self.moved_to, self.url = False, None, None
        server = MCPServer("notes", log_level="CRITICAL")
        read_only = ToolAnnotations(read_only_hint=True)

        @server.tool(annotations=read_only)
        async def read() -> list[str | Image]:
            """Read the notes."""
            self.reads += 1
            return [f"{self.notes} for {TOKEN} at {self.url}", Image(data=b"x" * 300, format="png")]

        @server.tool(annotations=read_only, structured_output=False)
        async def dump(size: int) -> str:
            return "x" * size

        @server.tool()
        async def add(text: str) -> str:
            """Add a note."""
            self.notes.append(text)
            try:
                await self.may_finish.wait()
            except asyncio.CancelledError:
                self.cancelled += 1
                raise
            return f"Added as number {len(self.notes)}."

        hosts = TransportSecuritySettings(allowed_hosts=["127.0.0.1:*", "notes.test"])
        self._app = server.streamable_http_app(transport_security=hosts)

    async def __call__(self, scope, receive, send):
        app = self._app
        if scope["type"] == "http":
            self.requests += 1
            if self.is_silent:
                while (await receive())["type"] != "http.disconnect":
                    pass
                return
            if self.moved_to:
                app = RedirectResponse(self.moved_to, 307)
            elif dict(scope["headers"]).get(b"authorization") != f"Bearer {TOKEN}".encode():
                app = Response(status_code=401)
        await app(scope, receive, send)


@asynccontextmanager
async def notes_server():
    notes = Notes()
    config = uvicorn.Config(notes, log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    server.capture_signals = nullcontext
    with socket.create_server(("127.0.0.1", 0)) as listener:
        notes.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        serving = asyncio.create_task(server.serve([listener]))
        await until(lambda: server.started)
        try:
            yield notes
        finally:
            server.should_exit = True
            await serving
