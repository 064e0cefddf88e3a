"""A small agent that speaks ACP and asks the scripted model, so that the quick tests need no real CLI.

Like the real ones at their worst, it ends a turn on a refusal, and cancels a turn on a second prompt.
"""

import http.client
import itertools
import json
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path

WRITING = threading.Lock()
IDS = itertools.count()
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")
]
answers = {}


def write(**message):
    with WRITING:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


class Tools:
    """The client of an MCP server."""

    def __init__(self, server):
        env = os.environ | {each["name"]: each["value"] for each in server["env"]}
        argv = [server["command"], *server["args"]]
        self.process = subprocess.Popen(
            argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.replies = queue.Queue()
        threading.Thread(target=self.read, daemon=True).start()
        client = {"name": "small", "version": "0"}
        self.call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.names = [f"mcp__controlroom__{each['name']}" for each in self.call("tools/list")["tools"]]

    def read(self):
        for message in map(json.loads, self.process.stdout):
            if "method" in message:
                self.send(id=message["id"], result={})
            else:
                self.replies.put(message["result"])

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def call(self, method, **params):
        self.send(id=next(IDS), method=method, params=params)
        return self.replies.get()


class Session:
    def __init__(self, id, params):
        self.id, self.file = id, Path.home() / f"{id}.json"
        self.messages = json.loads(self.file.read_text()) if self.file.exists() else []
        self.tools = Tools(params["mcpServers"][0])
        self.turn = None  # the id of the prompt that is being answered
        for message in self.messages:
            self.say(f"replayed: {message['content']}")
        self.update(
            "available_commands_update", availableCommands=[{"name": "compress", "description": "Less"}]
        )

    def update(self, kind, /, **fields):
        write(
            method="session/update",
            params={"sessionId": self.id, "update": {"sessionUpdate": kind, **fields}},
        )

    def say(self, text):
        self.update("agent_message_chunk", content={"type": "text", "text": text})

    def add(self, **message):
        self.messages.append(message)
        self.file.write_text(json.dumps(self.messages))

    def end(self, **reply):
        turn, self.turn = self.turn, None
        if turn is not None:
            write(id=turn, **reply)

    def run_turn(self, turn):
        while self.turn == turn:
            calls = self.ask_model(turn)
            if self.turn == turn and not (calls and all(map(self.run_tool, calls))) and self.turn == turn:
                self.end(result={"stopReason": "end_turn", "usage": {"totalTokens": 100}})

    def ask_model(self, turn):
        connection = http.client.HTTPConnection(os.environ["OPENAI_BASE_URL"].split("/")[2])
        tools = [{"function": {"name": name}} for name in ("read", *self.tools.names)]
        body = {"messages": self.messages, "tools": tools, "stream": True}
        connection.request("POST", "/v1/chat/completions", json.dumps(body))
        response, text, calls = connection.getresponse(), "", []
        if response.status != 200:
            return self.end(error=json.load(response)["error"])
        for line in response:
            if self.turn != turn:
                return None
            if line.startswith(b"data: {"):
                chunk = json.loads(line[6:])
                delta = chunk["choices"][0]["delta"]
                calls += delta.get("tool_calls", [])
                text += delta.get("content", "")
                if delta.get("content", "").startswith("raw:"):
                    print(delta["content"].removeprefix("raw:"), flush=True)
                elif "content" in delta:
                    self.say(delta["content"])
                if "usage" in chunk:
                    self.update("usage_update", used=chunk["usage"]["total_tokens"], size=100_000)
        self.add(role="assistant", content=text)
        return calls

    def run_tool(self, call):
        """Returns whether it was allowed."""
        name, given = call["function"]["name"], json.loads(call["function"]["arguments"])
        kind = {"Bash": "execute", "Write": "edit"}.get(name, "other")
        shown = {"toolCallId": call["id"], "title": name, "kind": kind, "rawInput": given}
        if name == "Write":
            shown["content"] = [{"type": "diff", "path": given["file_path"], "newText": given["content"]}]
        self.update("tool_call", **shown)
        id = next(IDS)
        answers[id] = queue.Queue()
        params = {"sessionId": self.id, "toolCall": shown, "options": OPTIONS}
        write(id=id, method="session/request_permission", params=params)
        if answers[id].get()["outcome"].get("optionId") != "allow_once":
            self.update("tool_call_update", toolCallId=call["id"], status="failed")
            self.add(role="tool", content="Refused")
            return False
        if name == "Bash":
            output = subprocess.getoutput(given["command"])
        elif name == "Write":
            output = str(Path(given["file_path"]).write_text(given["content"]))
        else:
            output = json.dumps(self.tools.call("tools/call", name=name.split("__")[2], arguments=given))
        content = [{"type": "content", "content": {"type": "text", "text": output}}]
        self.update("tool_call_update", toolCallId=call["id"], status="completed", content=content)
        self.add(role="tool", content=output, tool_call_id=call["id"])
        return True


def main():
    session = None
    for message in map(json.loads, sys.stdin):
        id, params = message.get("id"), message.get("params")
        match message.get("method"):
            case None:
                answers[id].put(message["result"])
            case "initialize":
                write(id=id, result={"protocolVersion": 1, "agentCapabilities": {"loadSession": True}})
            case "session/new" if "--logged-out" in sys.argv:
                write(id=id, error={"code": -32000, "message": "Authentication required"})
            case "session/load" if not (Path.home() / f"{params['sessionId']}.json").exists():
                write(id=id, error={"code": -32002, "message": "No such session"})
            case "session/new" | "session/load":
                session = Session(params.get("sessionId") or f"session-{os.urandom(4).hex()}", params)
                write(id=id, result={"sessionId": session.id})
            case "session/cancel":
                session.end(result={"stopReason": "cancelled"})
            case "session/prompt":
                session.end(result={"stopReason": "cancelled"})
                session.turn = id
                session.add(role="user", content=params["prompt"][0]["text"])
                threading.Thread(target=session.run_turn, args=(id,), daemon=True).start()


main()
