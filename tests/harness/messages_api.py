"""A scripted model behind the Messages API, on loopback, for the real Claude Code to talk to."""

import itertools
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"input_tokens": 2000, "cache_creation_input_tokens": 1000, "cache_read_input_tokens": 17000}
CONTEXT_TOKENS = sum(USAGE.values())


@dataclass
class Tool:
    name: str
    input: dict


def tool(name, /, **input):
    """A call of one of the CLI's own tools."""
    return Tool(name, input)


def room(name, /, **input):
    """A call of one of controlroom's tools."""
    return Tool(f"mcp__controlroom__{name}", input)


class Stream:
    """Prose sent in pieces. A piece that is a threading.Event holds the rest back until it is set."""

    def __init__(self, *pieces):
        self.pieces = pieces


@dataclass
class ApiError:
    status: int = 400
    type: str = "invalid_request_error"
    message: str = "scripted failure"
    more: dict = field(default_factory=dict)  # other fields of the error


@dataclass
class Request:
    """One request of an agent's conversation."""

    name: str  # of the session, as the CLI's registry has it
    headers: dict
    body: dict
    at: float = field(default_factory=time.time)

    def is_from(self, agent):
        """`main` means a session named that or `<project>-main`; `main/sub` its subagents; None anyone."""
        if agent is None:
            return True
        name, _, sub = agent.partition("/")
        return f"-{self.name}".endswith(f"-{name}") and bool(sub) == bool(self.subagent)

    @property
    def subagent(self):
        return self.headers.get("x-claude-code-agent-id")

    @property
    def tools(self):
        return [each["name"] for each in self.body.get("tools", [])]

    @property
    def system(self):
        return _text(self.body.get("system", ""))

    @property
    def everything(self):
        """All the text that the model was given."""
        return "\n".join([self.system, *(_text(message["content"]) for message in self.body["messages"])])

    @property
    def news(self):
        """The text since the model last spoke: prompts, reminders and tool results."""
        return _text(self._new_blocks())

    @property
    def results(self):
        """The text of each new tool result, by the id of its call."""
        return {b["tool_use_id"]: _text([b]) for b in self._new_blocks() if b["type"] == "tool_result"}

    def _new_blocks(self):
        new = itertools.takewhile(lambda m: m["role"] != "assistant", reversed(self.body["messages"]))
        return [block for message in reversed(list(new)) for block in _blocks(message["content"])]


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    return "\n".join(block.get("text") or _text(block.get("content", [])) for block in _blocks(content))


class MessagesApi:
    """Answers by the rules given to `on`, and says "ok" where none applies."""

    def __init__(self, claude_home):
        self.claude_home = claude_home
        self.requests = []
        self.plan = None  # see plans.py
        self._rules, self._next_steps, self._names = [], {}, {}
        self._ids = itertools.count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def on(self, agent, when, *steps):
        """When an agent's news holds a text (or a function of the request says so), replies step by step.

        A step is a text, a Stream, a Tool, a list of those, an ApiError, or a function from the request to
        one of them. Each step after the first answers the results of the tools in the step before.
        The newest rule that matches wins.
        """
        self._rules.append((agent, when, steps))

    def seen(self, agent, text=""):
        """An agent's requests whose news holds that text, oldest first."""
        return [each for each in self.requests if each.is_from(agent) and text in each.news]

    def describe(self):
        lines = [f"{r.name}{'/sub' * bool(r.subagent)}: {r.news[-200:]!r}" for r in self.requests[-8:]]
        return "--- last requests to the model\n" + "\n".join(lines)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def reply(self, headers, body):
        """An ApiError, or the blocks of the reply with an id for each."""
        request = Request(self._name(headers.get("x-claude-code-session-id")), headers, body)
        if not request.tools:  # the CLI's own errands, such as naming the session
            return [("", "ok")]
        return self.scripted(request)

    def scripted(self, request):
        if self.plan and self.plan.spent:
            return self.plan.refuse(request)
        self.requests.append(request)
        step, *rest = self._steps(request) or ["ok"]
        step = step(request) if callable(step) else step
        if isinstance(step, ApiError):
            return step
        blocks = [(self.new_id("toolu"), block) for block in (step if isinstance(step, list) else [step])]
        self._next_steps[blocks[-1][0]] = rest
        return blocks

    def new_id(self, kind):
        return f"{kind}_{next(self._ids):06}"

    def _steps(self, request):
        going_on = [step for id in request.results for step in self._next_steps.get(id, [])]
        if "[Request interrupted" in request.news:
            going_on = []
        for agent, when, steps in reversed(self._rules):
            if request.is_from(agent) and (when(request) if callable(when) else when in request.news):
                # Mail read in the middle of a turn is dealt with before that turn's last words.
                return [*(step for step in going_on if not isinstance(step, str)), *steps]
        return going_on

    def _name(self, session):
        for _ in range(50):  # the CLI rewrites these files in place
            torn = False
            for file in self.claude_home.glob("sessions/*.json"):
                try:
                    entry = json.loads(file.read_bytes())
                    self._names[entry["sessionId"]] = entry.get("name", "")
                except OSError, ValueError, KeyError:
                    torn = True
            if session in self._names or not torn:
                break
            time.sleep(0.01)
        return self._names.get(session, "")


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            return self._json(200, {"input_tokens": CONTEXT_TOKENS})
        api = self.server.api
        reply = api.reply({name.lower(): value for name, value in self.headers.items()}, body)
        if isinstance(reply, ApiError):
            error = {"type": reply.type, "message": reply.message}
            return self._json(reply.status, {"type": "error", "error": error})
        message = {"id": api.new_id("msg"), "type": "message", "role": "assistant", "model": body["model"]}
        message |= {"content": [], "stop_reason": None, "usage": USAGE | {"output_tokens": 1}}
        if not body.get("stream"):
            return self._json(200, message | {"content": _blocks("ok"), "stop_reason": "end_turn"})
        with suppress(ConnectionError):
            self._stream(message, reply)
        return None

    def send_response(self, code, message=None):
        super().send_response(code, message)
        if plan := self.server.api.plan:
            for name, value in plan.headers(refused=code == 429).items():
                self.send_header(name, str(value))

    def _stream(self, message, blocks):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self._event("message_start", message=message)
        for index, (id, block) in enumerate(blocks):
            if isinstance(block, Tool):
                start = {"type": "tool_use", "id": id, "name": block.name, "input": {}}
                self._event("content_block_start", index=index, content_block=start)
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block.input)}
                self._event("content_block_delta", index=index, delta=delta)
            else:
                self._event("content_block_start", index=index, content_block={"type": "text", "text": ""})
                for piece in block.pieces if isinstance(block, Stream) else [block]:
                    if isinstance(piece, str):
                        self._event(
                            "content_block_delta", index=index, delta={"type": "text_delta", "text": piece}
                        )
                    else:
                        piece.wait(120)
            self._event("content_block_stop", index=index)
        reason = "tool_use" if any(isinstance(block, Tool) for _, block in blocks) else "end_turn"
        self._event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 50})
        self._event("message_stop")

    def _event(self, type, **fields):
        self.wfile.write(f"event: {type}\ndata: {json.dumps({'type': type, **fields})}\n\n".encode())

    def _json(self, status, value):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
