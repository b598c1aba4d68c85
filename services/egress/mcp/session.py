"""One short session with a server, through the SDK, which follows no redirect to another host."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from shared.mcp_setting import McpServer
from shared.messages.mcp import LIST_SECONDS, McpTool

MOST_TOOLS = 200
_MOST_BYTES = 8 * 2**20  # of one response
_DECLINED = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)


class Session:
    def __init__(self, server: McpServer, proxy: str | None) -> None:
        self._server, self._proxy = server, proxy
        self._fault = ""  # what HTTP showed, which the SDK's errors leave out
        self.has_sent = False
        self.result: tuple[str, bool] | None = None  # stands, even if the session then ends badly

    async def tools(self) -> list[McpTool]:
        async with self._client() as client:
            page = await client.list_tools()
            found = list(page.tools)
            while page.next_cursor and len(found) < MOST_TOOLS:
                page = await client.list_tools(cursor=page.next_cursor)
                found += page.tools
        return [_tool(each) for each in found[:MOST_TOOLS]]

    async def call(self, tool: str, arguments: dict[str, Any]) -> None:
        """Sets `result`: its text, and whether it is an error."""
        async with self._client() as client:
            self.has_sent = True
            try:
                result = await client.call_tool(tool, arguments)
                self.result = _text(result), result.is_error
            except MCPError as error:
                if error.code not in _DECLINED:
                    raise
                self.result = error.message, True

    def explain(self, error: BaseException) -> str:
        """What the server did, as the end of a sentence that begins with its name."""
        if isinstance(error, TimeoutError):
            return "did not answer in time"
        if isinstance(error, httpx2.TransportError):
            return "cannot be reached"
        if isinstance(error, MCPError):
            return self._fault or f"reports an error: {error.message}"
        return self._fault or "does not answer as an MCP server should"

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Client]:
        async with httpx2.AsyncClient(
            # Compression would get round the limit on size.
            headers=[*self._server.headers, ("accept-encoding", "identity")],
            transport=httpx2.AsyncHTTPTransport(proxy=self._proxy),
            timeout=httpx2.Timeout(None, connect=LIST_SECONDS),
            event_hooks={"response": [self._inspect]},
        ) as http:
            way = streamable_http_client(
                self._server.url, http_client=http, max_sse_event_size=None
            )
            async with Client(way, cache=None, validate_tool_results=False) as client:
                yield client

    async def _inspect(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._fault = _fault_of(response)
        if response.headers.get("content-encoding", "identity") != "identity":
            self._fault = "compresses its answers although asked not to"
            raise httpx2.StreamError(self._fault)
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Limited(response.stream, self)

    def overflow(self) -> Exception:
        self._fault = f"answered with more than {_MOST_BYTES // 2**20} MB"
        return httpx2.StreamError(self._fault)


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, session: Session) -> None:
        self._stream, self._session = stream, session

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > _MOST_BYTES:
                raise self._session.overflow()
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def _fault_of(response: httpx2.Response) -> str:
    if response.status_code in (401, 403):
        return f"refuses the credentials in MCP_SERVERS (HTTP {response.status_code})"
    if response.is_redirect:
        return "redirects elsewhere; MCP_SERVERS needs its final address"
    return f"answers with HTTP {response.status_code}" if response.is_error else ""


def _tool(tool: types.Tool) -> McpTool:
    return McpTool(
        name=tool.name,
        description=tool.description or tool.title or "",
        input_schema=tool.input_schema,
        read_only=bool(tool.annotations and tool.annotations.read_only_hint),
    )


def _text(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_part, result.content))


def _part(block: types.ContentBlock) -> str:
    match block.resource if isinstance(block, types.EmbeddedResource) else block:
        case types.TextContent(text=text) | types.TextResourceContents(text=text):
            return text
        case types.ResourceLink(name=name, uri=uri):
            return f"[a link to {name}: {uri}]"
        case (
            types.ImageContent(data=data, mime_type=kind)
            | types.AudioContent(data=data, mime_type=kind)
            | types.BlobResourceContents(blob=data, mime_type=kind)
        ):
            return f"[{kind or 'a file'}, about {len(data) * 3 // 4:,} bytes, cannot be shown]"
