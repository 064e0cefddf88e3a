"""An answer reaches whoever asked, and nobody else."""

import pytest

from tests.harness.puppets import Puppet


def shown(sandbox, view):
    return [fields for _, _, fields in sandbox.call("history", view=view)]


def to_the_user(sandbox):
    return [(m["sender"], m["text"], m["reply_to"]) for m in shown(sandbox, "inbox") if m.get("to") == "user"]


def cut_off(sandbox):
    return [alert for alert in sandbox.status()["alerts"] if alert["code"] == "reply_cut_off"]


@pytest.mark.parametrize("kind", ["fyi", "request"])
def test_a_result_is_the_reply_whatever_was_sent_before_it(puppet, mail, kind):
    coordinator, api = puppet("coordinator"), puppet("api")
    request = coordinator.send("api", "Build it")["id"]
    api.read()
    api.send("coordinator", "By the way", kind=kind)
    assert mail()[request]["state"] == "read"
    api.rest("Built")
    assert [(m["text"], m["reply_to"]) for m in coordinator.read()] == [
        ("By the way", None),
        ("Built", request),
    ]


def test_a_reply_that_names_one_request_leaves_the_others_open(puppet, mail):
    coordinator, api = puppet("coordinator"), puppet("api")
    long, short = (coordinator.send("api", text)["id"] for text in ("Build it", "Which port?"))
    api.read()
    api.send("coordinator", "8080", reply_to=short)
    assert (mail()[long]["state"], mail()[short]["state"]) == ("read", "answered")
    api.rest("Built")
    assert [(m["text"], m["reply_to"]) for m in coordinator.read()] == [("8080", short), ("Built", long)]


def test_the_answer_to_a_direct_message_is_in_the_inbox_and_not_in_the_chat(sandbox, puppet):
    api, main = puppet("api"), puppet("main")
    question = sandbox.call("say", to="api", text="Which port?")["id"]
    api.read()
    api.call("report", text="It is ", more=True)
    for words in ("8080", "Back to the tests"):
        api.call("report", text=words)
    api.rest("All pass")
    short = sandbox.call("say", to="api", text="Sure?")["id"]
    api.read()
    api.rest("Yes")
    puppet("coordinator").send("api", "Go on")
    api.read()
    api.rest("For the coordinator")
    sandbox.call("say", text="Hello")
    main.read()
    main.rest("Hello to you")
    assert to_the_user(sandbox) == [
        ("api", "It is 8080", question),
        ("api", "All pass", question),
        ("api", "Yes", short),
    ]
    assert [item["text"] for item in shown(sandbox, "chat")] == ["Hello", "Hello to you"]


@pytest.mark.parametrize("end", ["down", "reboot"])
def test_a_reply_that_is_cut_off_raises_an_alert_until_the_user_writes_again(sandbox, puppet, end):
    main, api = puppet("main"), puppet("api")
    sandbox.call("say", to="api", text="Answered in time")
    api.read()
    api.rest("Done")
    sandbox.call("say", text="How far are we?")
    main.read()
    if end == "down":
        sandbox.controlroom("down")
    else:
        sandbox.tmux("kill-server")
        for name in ("main", "coordinator", "api"):
            sandbox.wait_status(name, "dead")
    sandbox.up()
    (alert,) = cut_off(sandbox)
    assert alert["agent"] == "main"
    assert "How far are we?" in alert["message"]

    (go_on,) = sandbox.call("inspect", table="alert", key=alert["id"])["fixes"]
    sandbox.call(go_on["op"], **go_on["args"])
    assert [m["text"] for m in Puppet(sandbox, "main").read()] == [go_on["args"]["text"]]
    assert cut_off(sandbox) == []


def test_up_leaves_a_worker_that_died_alone_to_the_user(sandbox, puppet):
    coordinator = puppet("coordinator")
    puppet("api").rest()
    sandbox.tmux("kill-pane", "-t", sandbox.agent("api")["pane"])
    sandbox.wait_status("api", "dead")
    coordinator.send("api", "Done by another since")
    sandbox.controlroom("down")
    sandbox.up()
    assert sandbox.agent("api")["status"] == "dead"
    assert [m["text"] for m in puppet("api").read()] == ["Done by another since"]


def test_a_loop_through_the_shell_commands_raises_an_alert(sandbox, puppet):
    api, tests = puppet("api"), puppet("tests")
    sandbox.call("stop", agent="coordinator", force=True)  # or it would be told first
    for sender, other in [(api, tests), (tests, api)] * 6:
        sender.call("report", running=f"controlroom send {other.name} Thanks")
        sender.send(other.name, "Thanks")
    sandbox.wait_for(lambda: "message_loop" in [alert["code"] for alert in sandbox.status()["alerts"]])
