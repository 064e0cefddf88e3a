"""The agents' tools over MCP: on loopback, for callers with a token."""

import asyncio
import socket
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import uvicorn
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from controlroom import __version__
from controlroom.api.client import LINE_LIMIT
from controlroom.drivers.relay import ONCE_HEADER, RELAYED_HEADER
from controlroom.errors import Refused
from controlroom.hub.agents.tokens import Tokens
from controlroom.hub.alerts import Alerts
from controlroom.hub.callers import Caller
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.serving import results
from controlroom.hub.serving.operations import Operations
from controlroom.model.records import Agent


class _Embedded(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the hub's business."""
        yield

    async def main_loop(self) -> None:
        """It serves for as long as the hub lives, so it need not wake ten times a second to ask."""
        await asyncio.Future()


@dataclass
class ToolServer:
    alerts: Alerts
    scheduler: Scheduler
    drivers: DriverTable
    tokens: Tokens
    operations: Operations

    async def serve(self, listener: socket.socket) -> None:
        """Returns once calls are being answered."""
        app = self._tool_server().streamable_http_app(
            json_response=True, stateless_http=True, max_request_body_size=LINE_LIMIT
        )

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "http":
                headers = Headers(scope=scope)
                scope["agent"] = self.tokens.holder(headers.get("authorization", "").removeprefix("Bearer "))
                if "origin" in headers or scope["agent"] is None:
                    refusal = PlainTextResponse("Only this room's agents may call, each with its token", 403)
                    return await refusal(scope, receive, send)
                if scope["method"] != "POST":  # a client that holds a stream open would notice every restart
                    return await PlainTextResponse("POST only", 405)(scope, receive, send)
            return await app(scope, receive, send)

        server = _Embedded(
            uvicorn.Config(guarded, log_config=None, access_log=False, ws="none", date_header=False)
        )
        serving = self.scheduler.spawn(server.serve([listener]))
        while not server.started:
            if serving.done():
                raise Refused("The agents' tool server did not start")
            await asyncio.sleep(0.002)

    def _tool_server(self) -> Server[object]:
        async def list_tools(context: ServerRequestContext[object], _: object) -> types.ListToolsResult:
            agent = _agent(context)
            assert context.request is not None
            if RELAYED_HEADER not in context.request.headers and (driver := self.drivers.get(agent.key)):
                driver.tools_listed()
            tools = [
                types.Tool(
                    name=tool.kind.OP, description=tool.description, input_schema=tool.arguments.schema()
                )
                for tool in self.operations.tools_for(agent)
            ]
            return types.ListToolsResult(tools=tools)

        async def call_tool(
            context: ServerRequestContext[object], params: types.CallToolRequestParams
        ) -> types.CallToolResult:
            agent = _agent(context)
            assert context.request is not None
            once = context.request.headers.get(ONCE_HEADER)
            try:
                if params.name not in [tool.kind.OP for tool in self.operations.tools_for(agent)]:
                    raise Refused(f"{agent.name} has no tool {params.name!r}")
                result = self.operations.call(
                    lambda: Caller(agent.key), params.name, params.arguments or {}, once
                )
                result = await result if isinstance(result, Awaitable) else result
            except Exception as error:
                return types.CallToolResult(
                    content=[types.TextContent(text=self.alerts.explain(error))], is_error=True
                )
            text = results.for_model(params.name, params.arguments or {}, result)
            return types.CallToolResult(content=[types.TextContent(text=text)])

        return Server(
            "controlroom",
            version=__version__,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )


def _agent(context: ServerRequestContext[object]) -> Agent:
    assert context.request is not None
    agent: Agent = context.request.scope["agent"]
    return agent
