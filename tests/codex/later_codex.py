"""A later Codex whose app-server has lost every method but the first."""

import json
import signal
import sys

from websockets.sync.server import unix_serve


def serve(client):
    for request in map(json.loads, client):
        if request["method"] == "initialize":
            client.send(
                json.dumps({"id": request["id"], "result": {"userAgent": "controlroom/9.1.0 (test)"}})
            )
        elif "id" in request:
            error = {"code": -32600, "message": f"Invalid request: unknown variant `{request['method']}`"}
            client.send(json.dumps({"id": request["id"], "error": error}))


if sys.argv[1] == "app-server":
    unix_serve(serve, sys.argv[3].removeprefix("unix://")).serve_forever()
elif sys.argv[1] == "--remote":
    signal.pause()
