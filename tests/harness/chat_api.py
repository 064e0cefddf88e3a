"""A scripted model behind Chat Completions and Gemini's API, on loopback, for the CLIs that speak ACP.

It takes the same rules and steps as the Messages API. A step names tools as Claude Code does, and each CLI
is sent its own name for them.
"""

import itertools
import json
import re
from contextlib import suppress

from tests.harness import messages_api
from tests.harness.messages_api import CONTEXT_TOKENS, ApiError, Stream, Tool

OURS = "mcp__controlroom__"
_OWN_NAMES = {"Bash": ("run_shell_command", "bash"), "Write": ("write_file", "write")}


class Request(messages_api.Request):
    """Its body has `tools` as names, and `messages` as (role, text, the id of the call that it answers)."""

    subagent = None

    @property
    def tools(self):
        return self.body["tools"]

    @property
    def system(self):
        return "\n".join(text for role, text, _ in self.body["messages"] if role == "system")

    @property
    def everything(self):
        return "\n".join(text for _, text, _ in self.body["messages"])

    @property
    def news(self):
        return "\n".join(text for _, text, _ in self._new())

    @property
    def results(self):
        return {call: text for _, text, call in self._new() if call}

    def _new(self):
        messages = reversed(self.body["messages"])
        return list(itertools.takewhile(lambda each: each[0] in ("user", "tool"), messages))[::-1]


class ChatApi(messages_api.MessagesApi):
    def __init__(self):
        super().__init__(None)
        self._server.RequestHandlerClass = _Handler

    def reply(self, headers, body):
        request = Request("", headers, body)
        if not any(name in request.tools for name in ("read", "read_file")):  # an errand, such as a title
            return [("", "ok")]
        if briefed := re.search(r"You are (\S+), an agent of the team", request.everything):
            request.name = briefed[1]
        reply = self.scripted(request)
        if isinstance(reply, ApiError):
            return reply
        return [(id, _own(block, request.tools) if isinstance(block, Tool) else block) for id, block in reply]


def _own(call, offered):
    if call.name.startswith(OURS):
        ending = f"controlroom_{call.name.removeprefix(OURS)}"
        return Tool(next((name for name in offered if name.endswith(ending)), call.name), call.input)
    name = next((name for name in _OWN_NAMES.get(call.name, ()) if name in offered), call.name)
    if name == "write":
        return Tool(name, {"filePath": call.input["file_path"], "content": call.input["content"]})
    return Tool(name, call.input | ({"description": "A command"} if name == "bash" else {}))


def _from_chat(body):
    def text(content):
        return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content or [])

    return {
        "tools": [each["function"]["name"] for each in body.get("tools", [])],
        "messages": [(m["role"], text(m.get("content")), m.get("tool_call_id")) for m in body["messages"]],
    }


def _from_gemini(body):
    messages = []
    for content in [body.get("systemInstruction", {}) | {"role": "system"}, *body["contents"]]:
        for part in content.get("parts", []):
            if result := part.get("functionResponse"):
                call = re.search(r"toolu_\d+", result.get("id", ""))
                messages.append(("tool", json.dumps(result["response"]), call and call[0]))
            else:
                messages.append((content["role"], part.get("text", ""), None))
    tools = [
        each["name"] for group in body.get("tools", []) for each in group.get("functionDeclarations", [])
    ]
    return {"tools": tools, "messages": messages}


class _Handler(messages_api.Handler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_gemini = "contents" in body
        reply = self.server.api.reply({}, _from_gemini(body) if is_gemini else _from_chat(body))
        with suppress(ConnectionError):
            if isinstance(reply, ApiError):
                self._json(reply.status, {"error": {"code": reply.status, "message": reply.message}})
            elif is_gemini and "stream" not in self.path:
                self._json(200, {"candidates": [_candidate({"text": "{}"}, finishReason="STOP")]})
            elif not is_gemini and not body.get("stream"):
                choice = {"message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}
                self._json(200, {"choices": [choice]})
            else:
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                for event in (_gemini_events if is_gemini else _chat_events)(reply):
                    data = event if isinstance(event, str) else json.dumps(event)
                    self.wfile.write(f"data: {data}\n\n".encode())


def _pieces(block):
    for piece in block.pieces if isinstance(block, Stream) else [block]:
        if isinstance(piece, str):
            yield piece
        else:
            piece.wait(300)


def _candidate(part, **more):
    return {"content": {"role": "model", "parts": [part]}, **more}


def _gemini_events(blocks):
    for id, block in blocks:
        if isinstance(block, Tool):
            call = {"id": id, "name": block.name, "args": block.input}
            yield {"candidates": [_candidate({"functionCall": call})]}
        else:
            yield from ({"candidates": [_candidate({"text": piece})]} for piece in _pieces(block))
    usage = {"promptTokenCount": CONTEXT_TOKENS - 30, "candidatesTokenCount": 30}
    yield {
        "candidates": [_candidate({"text": ""}, finishReason="STOP")],
        "usageMetadata": usage | {"totalTokenCount": CONTEXT_TOKENS},
    }


def _chat_events(blocks):
    def chunk(delta, finish=None):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    calls = 0
    for id, block in blocks:
        if isinstance(block, Tool):
            function = {"name": block.name, "arguments": json.dumps(block.input)}
            yield chunk(
                {"tool_calls": [{"index": calls, "id": id, "type": "function", "function": function}]}
            )
            calls += 1
        else:
            yield from (chunk({"content": piece}) for piece in _pieces(block))
    usage = {"prompt_tokens": CONTEXT_TOKENS - 30, "completion_tokens": 30, "total_tokens": CONTEXT_TOKENS}
    yield chunk({}, "tool_calls" if calls else "stop") | {"usage": usage}
    yield "[DONE]"
