from pathlib import Path

import pytest

from controlroom.errors import Refused


def test_mail_follows_reporting_lines_and_peers(puppet):
    main, api, tests, docs = map(puppet, ("main", "api", "tests", "docs"))
    assert api.send("tests", "hello")["state"] == tests.send("api", "hello")["state"] == "queued"
    for sender, to, advice in [
        (main, "api", "Ask coordinator instead"),
        (docs, "api", "Ask coordinator instead"),
        (api, "main", "Ask coordinator instead"),
        (puppet("coordinator"), "linter", "Ask api instead"),
        (api, "nobody", "no other agent 'nobody'.*coordinator, tests, linter"),
        (api, "user", "request_decision"),
        (api, "worker", "is a template"),
    ]:
        with pytest.raises(Refused, match=advice):
            sender.send(to, "hello")


def test_a_request_starts_its_worker_and_is_followed_to_its_answer(sandbox, puppet, mail):
    coordinator = puppet("coordinator")
    assert sandbox.agent("api")["status"] == "stopped"
    id = coordinator.send("api", "Build it")["id"]
    sandbox.wait_status("api", "unknown")
    assert mail()[id]["state"] == "queued"

    api = puppet("api")
    (got,) = api.read()
    assert "from agent coordinator, not from the user" in got["framed"]
    assert mail()[id]["state"] == "read"

    reply = api.send("coordinator", "Built", reply_to=id)["id"]
    assert (mail()[id]["state"], mail()[reply]["kind"]) == ("answered", "reply")
    with pytest.raises(Refused, match="sent no message"):
        api.send("coordinator", "Built", reply_to=reply)


def test_an_fyi_wakes_nobody_and_only_requests_wake_main(sandbox, puppet):
    coordinator = puppet("coordinator")
    assert coordinator.send("docs", "Schema is merged", kind="fyi")["state"] == "held"
    assert coordinator.send("main", "Done", kind="reply")["state"] == "held"
    assert coordinator.send("main", "What next?")["state"] == "queued"
    assert sandbox.agent("docs")["status"] == "stopped"
    coordinator.send("docs", "Write it up")
    assert [m["text"] for m in puppet("docs").read()] == ["Schema is merged", "Write it up"]


def test_last_words_become_the_reply_unless_something_is_outstanding(puppet, mail):
    main, coordinator = puppet("main"), puppet("coordinator")
    request = main.send("coordinator", "Add refunds")["id"]
    coordinator.read()
    coordinator.send("api", "Build the endpoint")
    coordinator.rest("I have delegated it.")
    assert mail()[request]["state"] == "read"

    api = puppet("api")
    api.read()
    api.rest("Endpoint built.")
    assert [(m["text"], m["automatic"]) for m in coordinator.read()] == [("Endpoint built.", True)]
    coordinator.rest("Refunds work.")
    assert mail()[request]["state"] == "answered"
    assert [m["text"] for m in main.read()] == ["Refunds work."]


def test_a_long_text_travels_as_a_file(puppet):
    coordinator, api, docs = map(puppet, ("coordinator", "api", "docs"))
    text = "退款 report\n" * 2000
    id = api.send("coordinator", text, summary="The report")["id"]
    (got,) = coordinator.read()
    assert len(got["framed"]) < 600
    assert "The report" in got["framed"]
    assert got["file"] in got["framed"]
    assert Path(got["file"]).read_text(encoding="utf-8") == text
    assert coordinator.call("read_messages", id=id).endswith(text)
    with pytest.raises(Refused, match="no message"):
        docs.call("read_messages", id=id)


def test_a_direct_instruction_is_copied_to_the_lead(sandbox, puppet):
    sandbox.controlroom("say", "--to", "api", "-", input="Use UUIDs\n第二行\n")
    assert [(m["from"], m["text"]) for m in puppet("api").read()] == [("user", "Use UUIDs\n第二行")]
    (fyi,) = puppet("coordinator").read()
    assert fyi["kind"] == "fyi"
    assert "Use UUIDs" in fyi["text"]


def test_mail_waits_for_an_agent_that_the_user_stopped(sandbox, puppet, mail):
    puppet("api").rest()
    sandbox.controlroom("stop", "api")
    sent = puppet("coordinator").send("api", "More work")
    assert "the user stopped api" in sent["note"]
    sandbox.wait_for(lambda: mail()[sent["id"]]["why"] == "the user stopped api")
    assert sandbox.agent("api")["status"] == "stopped"
    assert [m["text"] for m in puppet("api").read()] == ["More work"]


def test_text_past_the_limits_is_refused(puppet, mail):
    api = puppet("api")
    for text, words in [("x" * 1_000_001, "over 1,000,000 characters"), (" \n\x1b", "empty")]:
        with pytest.raises(Refused, match=words):
            api.send("coordinator", text)
    with pytest.raises(Refused, match=r"`kind`.*send_message\(to, text, kind\?"):
        api.send("coordinator", "hello", kind="text")
    assert not mail()
