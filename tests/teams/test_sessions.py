"""Plain Claude Code processes, tmux-agents' panes, and a lead across /clear and --resume."""

import json
import os
import threading
from collections import Counter

from tests.harness import tool
from tests.harness.messages_api import CONTEXT_TOKENS
from tests.teams import native
from tests.teams.native import TOOLS, chat, decisions, log, send, spawn, statuses

FRAME = """\
[request from planner to builder via tmux-ask · m0123456789ab]
Build the parser (quickly)

(You are builder. When done, run tmux-ask planner --reply)
[end of request from planner to builder]"""


def answer(sandbox, summary, option):
    def found():
        return [
            each for (_, text), each in decisions(sandbox).items() if summary in text and each["answerable"]
        ]

    (decision,) = sandbox.wait_for(found, summary)
    sandbox.controlroom("decide", decision["id"], option)


def test_a_plain_process_is_listed_answered_and_named_by_tmux_agents(sandbox, model):
    new, old = str(sandbox.project / "new.txt"), str(sandbox.write("old.txt", "one\ntwo\n"))
    options = [{"label": label, "description": ""} for label in ("SQLite", "Postgres")]
    question = {"question": "Which database?", "header": "DB", "multiSelect": False, "options": options}
    answered = threading.Event()
    model.on(
        None,
        "Get going",
        tool("Write", file_path=new, content="".join(f"{n} lines\n" for n in range(90))),
        tool("Read", file_path=old),
        tool("Edit", file_path=old, old_string="two", new_string="deux"),
        tool("AskUserQuestion", questions=[question]),
        tool("Bash", command="touch by-hand"),
        lambda _: answered.wait(30) and tool("Bash", command="touch never"),
    )
    model.on(None, "Build the parser", "On it.")
    assert statuses(sandbox) == {}
    pane = native.start(sandbox, "--name", "solo", teams=False)
    assert sandbox.wait_status("solo", "idle")["pane"] == pane.id
    assert "❯" in "".join(sandbox.call("peek", agent="solo"))

    sandbox.controlroom("say", "Get going")
    answer(sandbox, "new.txt", "allow")
    answer(sandbox, "old.txt", "allow")
    answer(sandbox, "Which database?", "Postgres")
    sandbox.wait_for(lambda: list(decisions(sandbox)) == [("solo", "Bash touch by-hand")])
    pane.press_in_dialog("Enter")
    sandbox.wait_for(lambda: not decisions(sandbox))
    answered.set()
    sandbox.wait_for(lambda: list(decisions(sandbox)) == [("solo", "Bash touch never")])
    sandbox.call(
        "decide", id=decisions(sandbox)["solo", "Bash touch never"]["id"], option="deny", reason="Too much"
    )
    sandbox.wait_for(lambda: model.seen(None, "Too much"))
    assert sorted(file.name for file in sandbox.project.iterdir()) == ["by-hand", "new.txt", "old.txt"]
    assert (sandbox.project / "old.txt").read_text() == "one\ndeux\n"
    assert model.seen(None, "Postgres")
    assert sandbox.wait_status("solo", "idle")["context_tokens"] == CONTEXT_TOKENS

    planner, stranger = sandbox.open("sleep", "999"), sandbox.open("sleep", "999", cwd=sandbox.home)
    for target, options in {
        planner: {"agent": "planner", "role": "coordinator", "state": "working", "peers": pane.id},
        pane: {"agent": "builder", "role": "worker", "parent": planner.id, "peers": planner.id},
        stranger: {"agent": "stranger"},
    }.items():
        for name, value in options.items():
            sandbox.tmux("set-option", "-p", "-t", target.id, f"@{name}", value)
    os.kill(sandbox.hub_pid(), 9)
    sandbox.wait_for(lambda: statuses(sandbox) == {"planner": "working", "builder": "idle"})
    assert [sandbox.agent("builder")[key] for key in ("role", "reports_to")] == ["worker", "planner"]
    native.submit(pane, FRAME)
    (message,) = sandbox.wait_for(lambda: log(sandbox, "request"))
    assert [message[key] for key in ("from", "to", "text")] == [
        "planner",
        "builder",
        "Build the parser (quickly)",
    ]
    assert [(m["to"], m["text"]) for m in log(sandbox, "text")] == [("builder", "Get going")]
    sandbox.tmux("set-option", "-p", "-t", planner.id, "@state", "needs_you")
    sandbox.wait_status("planner", "waiting")

    os.kill(pane.pid, 15)
    sandbox.wait_for(lambda: list(statuses(sandbox)) == ["planner"])


def test_a_lead_keeps_its_team_and_tasks_across_clear_and_resume(sandbox, model):
    model.on(
        None,
        "Form a team",
        TOOLS,
        tool("TaskCreate", subject="Keep me", description="d"),
        spawn("bob"),
        "Formed.",
    )
    model.on(None, "Greet bob", TOOLS, send("bob", "Hello again"), spawn("eve"), "Greeted.")
    model.on(None, "Hello again\n</", TOOLS, send("team-lead", "Hello to you"), "Replied.")
    lead = native.start(sandbox, "--name", "boss")
    sandbox.wait_status("boss", "idle")
    sandbox.controlroom("say", "Form a team")
    sandbox.wait_for(
        lambda: (
            log(sandbox, "idle_notification") and statuses(sandbox) == {"team-lead": "idle", "bob": "idle"}
        )
    )
    sandbox.wait_for(lambda: chat(sandbox) == ["Form a team", "Formed."])

    def session():
        return json.loads((sandbox.home / f".claude/sessions/{lead.pid}.json").read_text() or "{}").get(
            "sessionId"
        )

    first = sandbox.wait_for(session)
    native.submit(lead, "/clear ")
    second = sandbox.wait_for(lambda: (now := session()) != first and now)
    sandbox.controlroom("say", "Greet bob")
    texts = ["Form a team", "Greet bob", "Hello again", "Hello to you", "You are bob.", "You are eve."]
    sandbox.wait_for(lambda: sorted(m["text"] for m in log(sandbox, "text") if m["state"] == "read") == texts)
    sandbox.wait_for(lambda: statuses(sandbox) == dict.fromkeys(["team-lead", "bob", "eve"], "idle"))

    os.kill(lead.pid, 15)
    sandbox.wait_status("team-lead", "stopped")
    lead = native.start(sandbox, "--resume", second)
    team = f"session-{second[:8]}"

    def tasks():
        return [(task["team"], task["subject"]) for task in sandbox.status()["tasks"]]

    sandbox.wait_for(lambda: tasks() == [(team, "Keep me")])
    assert [agent["pid"] for agent in sandbox.status()["agents"] if agent["status"] != "stopped"] == [
        lead.pid
    ]
    assert sorted(m["text"] for m in log(sandbox, "text")) == texts


def test_mail_stays_with_its_team_when_a_lead_resumes_in_place_or_is_forked(sandbox, model):
    model.on(None, "Form a team", TOOLS, spawn("bob"), "Formed.")
    model.on(None, "You are bob.", TOOLS, send("main", "Past the inbox"), "Sent.")
    model.on(None, "Add eve", spawn("eve"), TOOLS, send("eve", "[Plan Approved] go on"), "Added.")
    model.on(None, "Dismiss bob", TOOLS, send("bob", "Farewell"), "Dismissed.")
    native.script_shutdowns(model)

    def mail():
        return Counter((m["team"], m["to"], m["text"]) for m in log(sandbox) if m["from"] != "user")

    def settle(notices):
        sandbox.wait_for(
            lambda: sum(m["state"] == "read" for m in log(sandbox, "idle_notification")) >= notices
        )
        sandbox.wait_for(lambda: {a["status"] for a in sandbox.status()["agents"]} <= {"idle", "stopped"})

    def leads():
        return {a["team"]: (a["status"], a["pid"]) for a in sandbox.status()["agents"] if a["role"] == "lead"}

    panes = [native.start(sandbox) for _ in range(3)]
    ids = [
        json.loads((sandbox.home / f".claude/sessions/{p.pid}.json").read_text())["sessionId"] for p in panes
    ]
    ended, left, taken = (f"session-{id[:8]}" for id in ids)
    for pane in panes:
        native.submit(pane, "Form a team")
    settle(3)
    sandbox.wait_for(
        lambda: [mail()[team, "team-lead", "Past the inbox"] for team in (ended, left)] == [1, 1]
    )
    before = mail()

    for pane in panes[::2]:
        os.kill(pane.pid, 15)
    sandbox.wait_for(lambda: leads()[ended] == leads()[taken] == ("stopped", None))

    # While it has a teammate, a lead takes its team along.
    native.submit(panes[1], f"/resume {ids[0]}")
    sandbox.wait_for(lambda: ids[0] in (sandbox.home / f".claude/sessions/{panes[1].pid}.json").read_text())
    sandbox.call("say", text="Dismiss bob", to=f"{left}/team-lead")
    sandbox.wait_for(lambda: [m["state"] for m in log(sandbox) if m["text"] == "Farewell"] == ["read"])
    sandbox.call("stop", agent=f"{left}/bob", force=True)
    sandbox.wait_for(lambda: "Dismissed." in chat(sandbox))
    sandbox.wait_for(lambda: [m["state"] for m in log(sandbox, "shutdown_approved")] == ["read"])
    settle(4)
    assert {team for team, *_ in mail() - before} == {left}
    assert leads()[left] == ("idle", panes[1].pid)
    before = mail()

    # With none, it changes teams.
    native.submit(panes[1], f"/resume {ids[2]}")
    gone = dict.fromkeys([ended, left], ("stopped", None))
    sandbox.wait_for(lambda: leads() == gone | {taken: ("idle", panes[1].pid)})
    assert mail() == before

    native.submit(native.start(sandbox, "--resume", ids[0], "--fork-session"), "Add eve")
    sandbox.wait_for(lambda: [m["state"] for m in log(sandbox, "text") if m["to"] == "eve"] == ["read"] * 2)
    assert {m["from"] for m in log(sandbox) if m["team"] not in (ended, left, taken)} <= {
        "user",
        "team-lead",
        "eve",
    }
    assert not log(sandbox, "plan_approval_response")
