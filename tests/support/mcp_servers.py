"""A shop's MCP server, written with the SDK. Run as a script, it speaks over its pipes."""

import asyncio
import json
import socket
import threading
from contextlib import contextmanager

from mcp import MCPError, types
from mcp.server.lowlevel import Server

LONG = "reports/" + "very_" * 14 + "long"
_ORDER = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
_PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR4"
    "2mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def _said(text, **more):
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], **more)


class Shop:
    def __init__(self):
        self.tools = {"refund": "Give money back.", "look-up.order": "Find one.", LONG: "Report."}
        self.tools |= dict.fromkeys(("search", "photo", "fail", "reject", "hang", "down"), "")
        self.calls, self.tokens, self.status = [], set(), None
        self.server = Server(
            "shop", instructions="Be kind.", on_list_tools=self._list, on_call_tool=self._call
        )

    async def _list(self, _, params):
        at, tools = int((params and params.cursor) or 0), list(self.tools.items())
        page = [types.Tool(name=n, description=d, input_schema=_ORDER) for n, d in tools[at:][:5]]
        more = str(at + 5) if at + 5 < len(tools) else None
        return types.ListToolsResult(tools=page, next_cursor=more)

    async def _call(self, _, call):
        self.calls.append(call.name)
        if call.name == "reject":
            raise MCPError(types.INVALID_PARAMS, "no such order")
        if call.name == "hang":
            await asyncio.sleep(600)
        if call.name == "down":
            self.status = 503
        if call.name == "photo":
            image = types.ImageContent(type="image", data=_PIXEL, mime_type="image/png")
            return types.CallToolResult(content=[image])
        text = f"{call.name} {json.dumps(call.arguments)} as {' '.join(self.tokens)}"
        return _said(text, is_error=call.name == "fail")

    @contextmanager
    def over_http(self):
        import uvicorn

        inner = self.server.streamable_http_app()

        async def app(scope, receive, send):
            self.tokens |= {
                v.decode() for n, v in scope.get("headers", ()) if n == b"authorization"
            }
            if scope["type"] == "http" and self.status:
                await send({"type": "http.response.start", "status": self.status})
                await send({"type": "http.response.body"})
            else:
                await inner(scope, receive, send)

        http = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=http.run, args=([listener],), daemon=True)
            thread.start()
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
            finally:
                http.should_exit = True
                thread.join()

    async def over_pipes(self):
        from mcp.server.stdio import stdio_server

        async with stdio_server() as streams:
            await self.server.run(*streams, self.server.create_initialization_options())


PLAIN = """\
import json, os, pathlib, sys, time
print("Starting up.", flush=True)
pathlib.Path("started.log").write_text("up")
TOOLS = dict(count="Count the calls.", die="", nap="", note="", peek="")
count = 0
for line in sys.stdin:
    asked = json.loads(line)
    answer = {"error": {"code": -32601, "message": "unknown method"}}
    if asked["method"] == "initialize":
        info = {"name": "plain", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        answer = {"result": hello}
    elif asked["method"] == "tools/list":
        schema = {"type": "object"}
        tools = [{"name": n, "description": d, "inputSchema": schema} for n, d in TOOLS.items()]
        answer = {"result": {"tools": tools}}
    elif asked["method"] == "tools/call":
        name, count = asked["params"]["name"], count + 1
        text = f"call {count} with {os.environ.get('TOKEN')} and {os.environ.get('OTHER')}"
        if name == "die":
            sys.exit("out of memory")
        if name == "nap":
            pathlib.Path(os.environ["NAPPING"]).touch()
            time.sleep(600)
        if name == "note":
            pathlib.Path("notes.txt").write_text(os.environ["TOKEN"])
        if name == "peek":
            text = str(os.listdir(sys.argv[1] + "/scenarios"))
        answer = {"result": {"content": [{"type": "text", "text": text}]}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
"""
"""A server of the older protocol. Without the SDK it starts at once, so a test may start many."""

if __name__ == "__main__":
    asyncio.run(Shop().over_pipes())
