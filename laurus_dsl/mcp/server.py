"""The tools and the examples resource, as handlers for the SDK's server."""

import logging
from functools import partial
from importlib.metadata import version
from typing import Any

import msgspec
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext

from laurus_dsl.diagnostics import abridged, quoted
from laurus_dsl.errors import LaurusError
from laurus_dsl.mcp import document_tools, index_tools, query_tools, search_tools
from laurus_dsl.mcp.examples import examples_page
from laurus_dsl.mcp.session import Session
from laurus_dsl.mcp.tool import CONNECTS, Message, Tool, ToolError

TOOLS = {
    found.name: found
    for module in (search_tools, query_tools, index_tools, document_tools)
    for found in vars(module).values()
    if isinstance(found, Tool)
}
EXAMPLES = types.Resource(
    uri="laurus://examples",
    name="examples",
    title="Example queries",
    description="Queries for each field of the connected index. Every one compiles.",
    mime_type="text/markdown",
)
_INSTRUCTIONS = (
    "A laurus search index. Call get_schema to learn its fields, then search; the resource "
    f"{EXAMPLES.uri} has working queries for this index. count_values lists a field's values. "
    "Call connect only if a tool says that it is not connected, or to change servers. "
    "Searches see a write only after commit."
)


def build_server(session: Session, *, read_only: bool = False, shared: bool = False) -> Server:
    """`shared` is for a server with many clients, none of which may switch it to another index."""
    turned_off = {}
    for name, tool in TOOLS.items():
        if tool.effect is CONNECTS:
            if shared:
                turned_off[name] = "this server's clients share one index"
        elif read_only and not tool.effect.read_only_hint:
            turned_off[name] = "this server is read-only"
    tools = {name: tool for name, tool in TOOLS.items() if name not in turned_off}

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        listings = [types.Tool.model_validate(tool.listing()) for tool in tools.values()]
        return types.ListToolsResult(tools=listings)

    async def call_tool(context: object, params: types.CallToolRequestParams) -> dict[str, Any]:
        tool = tools.get(params.name)
        if tool is None:
            if reason := turned_off.get(params.name):
                return _failure(f"`{params.name}` is turned off: {reason}.")
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {quoted(params.name)}.")
        run = session.read if tool.effect.read_only_hint else session.change
        return await run(partial(_call, session, tool, params.arguments or {}))

    async def list_resources(context: object, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[EXAMPLES])

    async def list_templates(context: object, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        context: object, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri != EXAMPLES.uri:
            raise MCPError(types.INVALID_PARAMS, f"There is no resource {quoted(params.uri)}.")
        text = await session.read(partial(_examples, session))
        page = types.TextResourceContents(uri=EXAMPLES.uri, mime_type=EXAMPLES.mime_type, text=text)
        return types.ReadResourceResult(contents=[page])

    server: Server = Server(
        "laurus-dsl",
        version=version("laurus-dsl"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
    )
    # Registered this way, a handler may return a plain dict, which saves a pass over the result.
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    # This also drops the SDK's tracing, for which this program has no exporter.
    server.middleware[:] = [_abridge_errors]
    return server


async def _abridge_errors(
    ctx: ServerRequestContext[Any, Any], call_next: CallNext
) -> HandlerResult:
    """The SDK's error for an unknown method holds the whole name."""
    try:
        return await call_next(ctx)
    except MCPError as error:
        data = abridged(error.data) if isinstance(error.data, str) else error.data
        raise MCPError(error.code, error.message, data) from None


def _call(session: Session, tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    try:
        arguments = tool.read_arguments(given)
        if tool.effect is CONNECTS:
            reply = tool.function(session, *arguments)
        else:
            with session.borrow() as index:
                reply = tool.function(index, *arguments)
        encoded = msgspec.json.encode(reply)
    except ToolError as error:
        return _failure(str(error))
    except LaurusError as error:
        return _failure(f"{tool.failure}: {error}")
    except Exception as error:
        logging.getLogger(__name__).exception("The tool %s failed", tool.name)
        return _failure(f"{tool.failure}: a fault in laurus-dsl ({type(error).__name__}).")
    text = reply.message if isinstance(reply, Message) else encoded.decode()
    return {**_result(text), "structuredContent": msgspec.json.decode(encoded)}


def _result(text: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}], "isError": False, "resultType": "complete"}


def _failure(text: str) -> dict[str, Any]:
    # No structured content: some clients would hold it to the schema of a successful reply.
    return {**_result(text), "isError": True}


def _examples(session: Session) -> str:
    try:
        with session.borrow() as index:
            return examples_page(index)
    except (ToolError, LaurusError) as error:
        raise MCPError(types.INVALID_REQUEST, str(error)) from None
