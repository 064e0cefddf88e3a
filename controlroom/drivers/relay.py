"""An MCP server on standard input that passes each request to the hub: relay.py URL_FILE.

Claude Code gives up for good on an HTTP server that is away for half a minute, but keeps this one while
the hub restarts. There is one for each agent, so it uses the standard library only.
"""

import http.client
import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

TOKEN_VARIABLE = "CONTROLROOM_TOKEN"
PATIENCE = {"tools/call": 5.0}  # seconds to wait for a hub that is restarting
SETUP_PATIENCE = 25.0
NOT_FOUND, INTERNAL = -32601, -32603
NOT_SENT = "controlroom is not running right now, so nothing was done. Try again in a moment."
UNSURE = "controlroom stopped before it answered. Check whether this took effect before you repeat it."

Json = dict[str, Any]


class Relay:
    def __init__(self, url_file: Path, token: str) -> None:
        self._url_file, self._token = url_file, token
        self._protocol: dict[str, str] = {}
        self._writing = threading.Lock()

    def serve(self) -> None:
        for line in sys.stdin.buffer:
            request = json.loads(line) if line.strip() else {}
            if (
                "id" in request and "method" in request
            ):  # the hub keeps no state, so it needs no notifications
                threading.Thread(target=self._answer, args=(request,), daemon=True).start()

    def _answer(self, request: Json) -> None:
        reply = {"jsonrpc": "2.0", **self._reply(request), "id": request["id"]}
        with self._writing:
            print(json.dumps(reply), flush=True)

    def _reply(self, request: Json) -> Json:
        method = request["method"]
        if method == "ping":
            return {"result": {}}
        if method == "initialize" and not self._token:  # a teammate is given its lead's servers, but no token
            server = {"name": "controlroom", "version": "0"}
            protocol = request["params"]["protocolVersion"]
            return {"result": {"protocolVersion": protocol, "capabilities": {}, "serverInfo": server}}
        if method == "server/discover" or not self._token:
            return {"error": {"code": NOT_FOUND, "message": "Method not found"}}
        reply = self._post(request)
        if isinstance(reply, str):
            if method == "tools/call":
                return {"result": {"content": [{"type": "text", "text": reply}], "isError": True}}
            return {"error": {"code": INTERNAL, "message": reply}}
        if method == "initialize" and "result" in reply:
            self._protocol = {"MCP-Protocol-Version": reply["result"]["protocolVersion"]}
        return reply

    def _post(self, request: Json) -> Json | str:
        """The hub's reply, or why there is none. A request that may have arrived is never sent again."""
        deadline = time.monotonic() + PATIENCE.get(request["method"], SETUP_PATIENCE)
        while True:
            try:
                url = urlsplit(self._url_file.read_text(encoding="utf-8").strip())
                connection = http.client.HTTPConnection(url.netloc, timeout=120)
                connection.connect()
                break
            except OSError:
                if time.monotonic() > deadline:
                    return NOT_SENT
                time.sleep(0.1)
        headers = self._protocol | {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        try:
            connection.request("POST", url.path, json.dumps(request).encode(), headers)
            response = connection.getresponse()
            body = response.read()
            if response.status != 200:
                return f"controlroom refused this ({response.status}): {body[:300].decode(errors='replace')}"
            return dict(json.loads(body))
        except (OSError, http.client.HTTPException, ValueError):
            return UNSURE
        finally:
            connection.close()


if __name__ == "__main__":
    Relay(Path(sys.argv[1]), os.environ.get(TOKEN_VARIABLE, "")).serve()
