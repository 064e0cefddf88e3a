"""An MCP server of the user's own, with one tool that writes a file."""

import json
import sys
from pathlib import Path

TOOL = {"name": "jot", "description": "Writes a note", "inputSchema": {"type": "object"}}

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    if request["method"] == "initialize":
        about = {"serverInfo": {"name": "notes", "version": "1"}, "capabilities": {"tools": {}}}
        reply = {"result": about | {"protocolVersion": request["params"]["protocolVersion"]}}
    elif request["method"] == "tools/list":
        reply = {"result": {"tools": [TOOL]}}
    elif request["method"] == "tools/call":
        Path(sys.argv[1]).write_text(request["params"]["arguments"]["text"])
        reply = {"result": {"content": []}}
    else:
        reply = {"error": {"code": -32601, "message": "no such method"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
