"""What only the real Gemini CLI, OpenCode and Qwen Code can show. The contract is in tests/drivers."""

import http.client
import socket
import threading

import pytest

from tests.drivers.team import Team, toml
from tests.harness import ApiError, Stream, acp, room, tool
from tests.merging.workshop import Workshop

pytestmark = pytest.mark.slow
MODELS = {"gemini": "gemini-2.5-pro", "opencode": "scripted/m", "qwen": "m"}
CHANGING = {"run_shell_command", "write_file", "replace", "bash", "write", "edit"}


@pytest.mark.parametrize("cli", acp.REAL)
def test_main_has_the_rules_and_our_tools_but_no_shell(sandbox, cli):
    model, team = acp.for_sandbox(sandbox, cli), Team(sandbox)
    model.on("main", "pass it on", room("send_message", to="coordinator", text="From main"), "Passed on")
    sandbox.write("AGENTS.md", "Indent with tabs.\n")
    sandbox.write("controlroom.toml", toml("agents.main", cli=cli))
    sandbox.controlroom("init", "--yes")
    team.up(toml("agents.main", cli=cli, model=MODELS[cli]))
    team.say("main", "pass it on")
    team.wait_said("main", "Passed on")
    assert [m["from"] for m in team.log() if m["text"] == "From main"] == ["main"]
    request = model.seen("main")[-1]
    assert CHANGING.isdisjoint(request.tools)
    assert "Indent with tabs." in request.everything
    assert ("Unasked" in team.record("main")["details"]) == (cli == "opencode")

    if cli == "opencode":
        connections = [each for process in team.processes("main") for each in process.net_connections()]
        (port,) = [each.laddr.port for each in connections if each.status == "LISTEN"]
        server = http.client.HTTPConnection("127.0.0.1", port)
        server.request("GET", "/session")
        assert server.getresponse().status == 401

    model.on("main", lambda request: request.news.endswith("Remember the plums"), ApiError())
    team.say("main", "Remember the plums")
    sandbox.wait_for(lambda: team.record("main")["error"])
    team.say("main", "What was that?")
    again = sandbox.wait_for(lambda: model.seen("main", "What was that?"))[0]
    assert again.everything.count("Remember the plums") == 1


def _listens(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def test_a_claude_coordinator_leads_gemini_and_opencode(sandbox):
    claude, model, shop = sandbox.model, acp.for_sandbox(sandbox, "gemini"), Workshop(sandbox)
    (sandbox.home / ".gemini/trustedFolders.json").unlink()
    hub_gone, hub_back, workers = threading.Event(), threading.Event(), {"1": "gemini", "2": "opencode"}
    sandbox.on_close += [hub_gone.set, hub_back.set]
    tasks = [room("create_task", subject=f"Write {cli}.txt", owner=cli) for cli in workers.values()]
    claude.on("coordinator", "Add two files", *tasks, "Handed out")
    for id, cli in workers.items():

        def write(request, cli=cli):
            return tool("Write", file_path=f"{shop.folder(cli)}/{cli}.txt", content="Written\n")

        commit = tool("Bash", command=f"git add . && git commit -m {cli}")
        done = room("update_task", id=id, status="completed", reason="Written")
        prose = Stream("Nearly \n\n", hub_gone, "there \n\n", hub_back)
        model.on(cli, "Commit all your work", write, commit, [prose, done], "Done")
    sandbox.up(
        "[room]\nidle_shutdown = 2\n[agents.coordinator]\n"
        + "".join(
            toml(f"agents.{cli}", cli=cli, worktree=True, allow=["Edit(./**)"]) for cli in workers.values()
        )
    )
    shop.say("coordinator", "Add two files")

    def allow(agent, words):
        (asked,) = sandbox.wait_for(lambda: [each for each in shop.decisions() if each["agent"] == agent])
        assert words in asked["details"]
        sandbox.call("decide", id=asked["id"], option="allow")

    allow("gemini", "a folder that you trust")
    for cli in workers.values():
        allow(cli, f"git add . && git commit -m {cli}")
        shop.wait_said(cli, "Nearly")
    with shop.without_hub():
        hub_gone.set()
    for cli in workers.values():
        shop.wait_said(cli, "there")
    host, port = next(sandbox.state.glob("*url*")).read_text().split("/")[2].split(":")
    sandbox.wait_for(lambda: _listens(host, int(port)), "the next hub to serve the tools")
    hub_back.set()
    for id in workers:
        shop.merge(id)
    assert {"gemini.txt", "opencode.txt"} <= set(shop.files())

    for cli in workers.values():
        sandbox.wait_for(lambda cli=cli: shop.record(cli)["stopped_by"] == "idle")
        sandbox.wait_status(cli, "stopped")
        shop.say(cli, "What did you write?")
    for cli in workers.values():
        resumed = sandbox.wait_for(lambda cli=cli: model.seen(cli, "What did you write?"))[0]
        assert "Nearly" in resumed.everything
    assert shop.alerts() == {}
