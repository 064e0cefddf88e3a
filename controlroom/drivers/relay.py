"""An MCP server on standard input that passes each request to the hub: relay.py URL_FILE.

Claude Code gives up for good on an HTTP server that is away for half a minute, but keeps this one while
the hub restarts, and neither CLI repeats a call that a dying hub cut off. Each agent's start waits for it,
so it does without `http.client`, which would double its own.
"""

import json
import os
import socket
import sys
import threading
import time
from typing import Any

TOKEN_VARIABLE = "CONTROLROOM_TOKEN"
PATIENCE = {"tools/call": 5.0}  # seconds to wait for a hub that is restarting
LONG_PATIENCE = 25.0  # while an agent starts, and for a call that may have taken effect
TRIES = 10
APPLY_SECONDS, PONG_SECONDS = 0.03, 3.0
RELAYED_HEADER = "Controlroom-Relayed"  # on a list of tools that the CLI does not have yet
ONCE_HEADER = "Controlroom-Once"  # the same on each try of a request, so that it acts only once
NOT_FOUND, INTERNAL = -32601, -32603
NOT_SENT = "controlroom is not running right now, so nothing was done. Try again in a moment."
UNSURE = "controlroom stopped before it answered. Check whether this took effect before you repeat it."

Json = dict[str, Any]


def command(url_file: str) -> list[str]:
    return [sys.executable, "-I", "-S", __file__, url_file]


class Relay:
    def __init__(self, url_file: str, token: str) -> None:
        self._url_file, self._token = url_file, token
        self._protocol: dict[str, str] = {}
        self._writing = threading.Lock()
        self._pong = threading.Event()

    def serve(self) -> None:
        for line in sys.stdin.buffer:
            request = json.loads(line) if line.strip() else {}
            if "id" not in request:  # the hub keeps no state, so it needs no notifications
                continue
            if "method" in request:
                threading.Thread(target=self._answer, args=(request,), daemon=True).start()
            else:
                self._pong.set()

    def _answer(self, request: Json) -> None:
        reply = self._reply(request)
        self._write({**reply, "id": request["id"]})
        if request["method"] == "tools/list" and "result" in reply:
            self._confirm(request)

    def _confirm(self, listing: Json) -> None:
        """Tells the hub once the CLI has put the tools to use, which it does on a short timer of its own.

        Two answered pings with a pause between them show that it has had the time, however busy it is.
        """
        for pause in (0.0, APPLY_SECONDS):
            time.sleep(pause)
            self._pong.clear()
            self._write({"id": f"ping-{time.monotonic_ns()}", "method": "ping"})
            self._pong.wait(PONG_SECONDS)
        self._post(listing, relayed=False)

    def _write(self, message: Json) -> None:
        with self._writing:
            print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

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

    def _post(self, request: Json, *, relayed: bool = True) -> Json | str:
        """The hub's reply, or why there is none. If the hub dies meanwhile, the next one is asked."""
        headers = self._protocol | {ONCE_HEADER: os.urandom(12).hex()}
        if relayed:
            headers[RELAYED_HEADER] = "1"
        patience, why = PATIENCE.get(request["method"], LONG_PATIENCE), NOT_SENT
        for _ in range(TRIES):
            try:
                if reply := self._try(json.dumps(request), headers, patience):
                    return reply
            except OSError:
                break
            patience, why = LONG_PATIENCE, UNSURE
        return why

    def _try(self, body: str, extra: dict[str, str], patience: float) -> Json | str | None:
        """None if the hub hung up without a reply. Raises OSError if there is no hub."""
        connection, address, path = self._connect(patience)
        headers = extra | {
            "Host": address,
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "Content-Length": str(len(body)),
            "Accept": "application/json, text/event-stream",
        }
        # In HTTP/1.0 the reply ends where the connection does.
        lines = [f"POST /{path} HTTP/1.0", *(f"{name}: {value}" for name, value in headers.items()), "", body]
        try:
            with connection, connection.makefile("rb") as replies:
                connection.sendall("\r\n".join(lines).encode())
                head, _, reply = replies.read().partition(b"\r\n\r\n")
            if head.split()[1] != b"200":
                return f"controlroom refused this: {reply[:300].decode(errors='replace')}"
            return dict(json.loads(reply))
        except TimeoutError:
            return UNSURE
        except OSError, ValueError, IndexError:
            return None

    def _connect(self, patience: float) -> tuple[socket.socket, str, str]:
        deadline = time.monotonic() + patience
        while True:
            try:
                with open(self._url_file, encoding="utf-8") as file:
                    address, _, path = file.read().strip().removeprefix("http://").partition("/")
                host, _, port = address.partition(":")
                return socket.create_connection((host, int(port)), timeout=120), address, path
            except OSError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)


if __name__ == "__main__":
    Relay(sys.argv[1], os.environ.get(TOKEN_VARIABLE, "")).serve()
