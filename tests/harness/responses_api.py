"""A scripted model behind the Responses API, on loopback, for the real Codex to talk to.

It takes the same rules and steps as the Messages API, so that one script serves both CLIs.
"""

import itertools
import json
from contextlib import suppress

from tests.harness import messages_api
from tests.harness.messages_api import CONTEXT_TOKENS, ApiError, Stream, Tool

USAGE = {"input_tokens": CONTEXT_TOKENS - 50, "output_tokens": 50, "total_tokens": CONTEXT_TOKENS}
CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
features.plugins = false
model_providers.scripted.name = "scripted"
model_providers.scripted.base_url = "{url}/v1"
model_providers.scripted.wire_api = "responses"
model_providers.scripted.request_max_retries = 0
model_providers.scripted.stream_max_retries = 0
projects.{project}.trust_level = "trusted"
# Sandboxes are below /tmp, where Codex would otherwise allow every write.
sandbox_workspace_write.exclude_slash_tmp = true
"""


def for_sandbox(sandbox):
    """Starts the model, points the sandbox's Codex at it and trusts the project."""
    api = ResponsesApi(sandbox.home / ".codex")
    project = json.dumps(str(sandbox.project), ensure_ascii=False)
    sandbox.write(api.config, CONFIG.format(url=api.url, project=project))
    sandbox.on_close.append(api.close)
    sandbox.on_failure.append(api.describe)
    return api


def shell(command, **options):
    """A command inside Codex's sandbox."""
    return Tool("exec_command", {"cmd": command, **options})


def escalated(command):
    """A command outside the sandbox, for which Codex asks the user."""
    return shell(command, sandbox_permissions="require_escalated", justification="It needs more rights")


def script(code):
    """JavaScript for Codex's `exec` tool."""
    return Tool("exec", {"code": code})


class Request(messages_api.Request):
    @property
    def metadata(self):
        return json.loads(self.headers.get("x-codex-turn-metadata", "{}"))

    @property
    def subagent(self):
        return self.headers["thread-id"] if self.headers["thread-id"] != self.headers["session-id"] else None

    @property
    def tools(self):
        groups = [group for item in self.body["input"] for group in item.get("tools", [])]
        return [each["name"] for group in groups for each in group.get("tools", [])]

    @property
    def system(self):
        return _text(item for item in self.body["input"] if item.get("role") == "developer")

    @property
    def everything(self):
        return _text(self.body["input"])

    @property
    def news(self):
        return _text(item for item in self._new_items() if item.get("role") != "developer")

    @property
    def results(self):
        return {item["call_id"]: _text([item]) for item in self._new_items() if "call_id" in item}

    def _new_items(self):
        def given(item):
            aborted = "<turn_aborted>" in _text([item])
            return not (aborted or item.get("role") == "assistant" or item["type"].endswith("_call"))

        return list(itertools.takewhile(given, reversed(self.body["input"])))[::-1]


def _text(items):
    parts = [item.get("content") or item.get("output") or "" for item in items]
    blocks = [block for part in parts for block in ([{"text": part}] if isinstance(part, str) else part)]
    return "\n".join(block.get("text") or block.get("encrypted_content", "") for block in blocks)


class ResponsesApi(messages_api.MessagesApi):
    """A Tool is called through `exec`, unless its name is `namespace.name`."""

    def __init__(self, codex_home):
        super().__init__(None)
        self.home = codex_home
        self.config = codex_home / "config.toml"
        self._server.RequestHandlerClass = _Handler

    def configure(self, lines):
        """Adds lines to the user's config.toml. Call before Codex starts."""
        self.config.write_text(self.config.read_text(encoding="utf-8") + lines + "\n", encoding="utf-8")

    def reply(self, headers, body):
        request = Request(self._name(headers["session-id"]), headers, body)
        errand = request.metadata.get("request_kind") != "turn" or "format" in body.get("text", {})
        return [(self.new_id("msg"), "ok")] if errand else self.scripted(request)

    def _name(self, session):
        index = self.home / "session_index.jsonl"
        lines = index.read_text(encoding="utf-8").split("\n")[:-1] if index.exists() else []
        return {entry["id"]: entry["thread_name"] for entry in map(json.loads, lines)}.get(session, "")


class _Handler(messages_api.Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = self.server.api.reply({name.lower(): value for name, value in self.headers.items()}, body)
        with suppress(ConnectionError):
            if isinstance(reply, ApiError):
                error = {"type": reply.type, "message": reply.message, **reply.more}
                self._json(reply.status, {"error": error})
            else:
                self._respond(reply)

    def _respond(self, blocks):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        response = {"id": self.server.api.new_id("resp")}
        self._event("response.created", response=response)
        for id, block in blocks:
            item = _call(id, block) if isinstance(block, Tool) else self._say(id, block)
            self._event("response.output_item.done", item=item)
        self._event("response.completed", response=response | {"usage": USAGE})

    def _say(self, id, block):
        item, text = {"type": "message", "role": "assistant", "id": id, "content": []}, ""
        self._event("response.output_item.added", item=item)
        for piece in block.pieces if isinstance(block, Stream) else [block]:
            if isinstance(piece, str):
                text += piece
                self._event("response.output_text.delta", item_id=id, delta=piece)
            else:
                piece.wait(120)
        return item | {"content": [{"type": "output_text", "text": text}]}


def _call(id, tool):
    namespace, _, name = tool.name.rpartition(".")
    arguments = json.dumps(tool.input)
    if namespace:
        call = {"type": "function_call", "namespace": namespace, "name": name, "arguments": arguments}
    else:
        code = tool.input["code"] if name == "exec" else f"text(await tools.{name}({arguments}))"
        call = {"type": "custom_tool_call", "name": "exec", "input": code}
    return call | {"call_id": id}
