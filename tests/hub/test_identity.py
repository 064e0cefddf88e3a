"""An agent cannot pass for the user, or for another agent."""

import json
import socket
import urllib.error
import urllib.request

import pytest

from tests.harness.puppets import Puppet, team

USERS_ONLY = [
    ("say", "hello"),
    ("decide", "1", "Yes"),
    ("up", "-d"),
    ("down",),
    ("stop", "main"),
    ("resume", "docs"),
]


def test_an_agents_environment_is_refused_the_users_commands(sandbox, puppet):
    api = puppet("api")
    api.call("request_decision", summary="Ship?", options=["Yes", "No"], default="No")
    for command in USERS_ONLY:
        assert "Only the user" in api.controlroom(*command, check=False).stderr
    for env in ({"CLAUDE_PID": "1"}, {"CODEX_THREAD_ID": "t"}, {"CONTROLROOM_TOKEN": "stale"}):
        for command in [*USERS_ONLY[:2], ("send", "coordinator", "hello")]:
            assert f"{next(iter(env))} is set" in sandbox.controlroom(*command, env=env, check=False).stderr
    for name in ("GEMINI_CLI", "OPENCODE", "QWEN_CODE"):
        assert f"{name} is set" in sandbox.controlroom(*USERS_ONLY[0], env={name: "1"}, check=False).stderr
    assert len(sandbox.status()["decisions"]) == 1
    assert "for agents" in sandbox.controlroom("send", "main", "hello", check=False).stderr


def test_ancestry_tells_an_agent_with_a_clean_environment(sandbox):
    script = "read _; env -u CONTROLROOM_TOKEN controlroom say hello; echo status $?; sleep 3600"
    sandbox.up(team() + f'[agents.api]\ncli = "command"\ncommand = ["sh", "-c", "{script}"]')
    sandbox.call("resume", agent="api")
    sandbox.pane("api").keys("Enter")
    sandbox.pane("api").wait_for("it belongs to the agent api", "status 1")
    assert sandbox.call("log")["messages"] == []


def test_nonsense_on_the_socket_gets_an_error(sandbox, puppet):
    for line in (
        b"not json\n",
        b"[1]\n",
        b'{"op": "nothing"}\n',
        b'{"op": "say", "args": {"text": 1.5, "to": []}}\n',
    ):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(sandbox.state / "hub.sock"))
            connection.sendall(line)
            assert "error" in json.loads(connection.makefile().readline())
    assert sandbox.status()["alerts"] == []


def test_the_tool_server_needs_a_token_and_no_origin(sandbox, model):
    sandbox.up(
        team(api="", docs="").replace(
            '[agents.main]\ncli = "command"\ncommand = ["sleep", "3600"]', "[agents.main]"
        )
    )
    url, api = (sandbox.state / "mcp-url").read_text(), Puppet(sandbox, "api")
    assert url.startswith("http://127.0.0.1:")

    def send(headers, **arguments):
        params = {"name": "send_message", "arguments": {"to": "coordinator", "text": "hello", **arguments}}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            **headers,
        }
        with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as reply:
            return json.load(reply)["result"]

    signed = {"Authorization": f"Bearer {api.token}"}
    for headers in (
        {},
        {"Authorization": "Bearer "},
        {"Authorization": "Bearer x"},
        signed | {"Origin": "https://example.com"},
    ):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            send(headers)
    assert send(signed, sender="docs")["isError"]
    assert not send(signed).get("isError")
    assert [m["from"] for m in sandbox.call("log")["messages"]] == ["api"]

    sandbox.call("stop", agent="api", force=True)
    with pytest.raises(urllib.error.HTTPError, match="403"):
        send(signed)
