"""The user's notes and open answers go by the user's own channel, and no agent's text goes with them."""

import pytest

from controlroom.errors import Refused
from tests.harness.puppets import Puppet
from tests.hub.test_leading import on_task
from tests.rules.test_completion import done

AGENTS_TEXT = "!rm -rf"


def next_mail(agent):
    """Its next mail, as what came from the user and all the rest."""
    mail = agent.sandbox.wait_for(agent.read)
    rest = "\n".join(message["text"] for message in mail if message["from"] != "user")
    return [message["text"] for message in mail if message["from"] == "user"], rest


def test_a_note_goes_with_a_choice_a_refusal_and_a_permission(sandbox, puppet):
    api = puppet("api")
    for option, picked in ((AGENTS_TEXT, "option 2"), ("deny", "none of the options")):
        id = api.call("request_decision", summary="Which?", options=["Yes", AGENTS_TEXT], default="Yes")["id"]
        sandbox.controlroom("decide", id, option, "--reason", "Keep the old rows")
        users, rest = next_mail(api)
        assert users == [f"I chose {picked} of decision {id}\nMy note: Keep the old rows"]
        assert "Keep the old rows" not in rest

    api.begin("ask_permission", tool="Shell", details=AGENTS_TEXT)
    (asked,) = sandbox.wait_for(lambda: sandbox.status()["decisions"])
    sandbox.controlroom("decide", asked["id"], "allow", "--reason", "Only this once")
    assert api.finish()["allow"]
    assert next_mail(api)[0] == ["I allowed your last request.\nMy note: Only this once"]


def test_an_open_question_is_answered_in_words_and_main_cannot_reword_them(sandbox, puppet):
    main, api = puppet("main"), puppet("api")
    with pytest.raises(Refused, match="no default or deadline"):
        api.call("request_decision", summary="What name?", deadline=1)
    id = api.controlroom("ask", f"What name, {AGENTS_TEXT}?").stdout.strip()
    assert [(d["id"], d["agent"], d["options"]) for d in main.call("list_decisions")] == [(id, "api", [])]
    with pytest.raises(Refused, match="answer it in words"):
        sandbox.call("decide", id=id)

    sandbox.call("say", text="Call it ledger")
    main.read()
    assert main.call("answer_decision", id=id, option="Delete it")["proposed"] == "Call it ledger"
    sandbox.controlroom("decide", id, "Call", "it", "ledger")
    users, rest = next_mail(api)
    assert users == [f"My answer to decision {id}: Call it ledger"] and AGENTS_TEXT in rest


def test_a_reopened_task_brings_the_users_note_to_each_owner_until_it_is_done(sandbox, puppet):
    lead = puppet("coordinator")
    api = on_task(sandbox, lead, "api")
    done(api, "1", reason="Two tables")
    sandbox.controlroom("task", "update", "1", "--status", "pending", "--reason", "Add refunds")
    users, brief = next_mail(api)
    assert users == ["My note on task 1: Add refunds"]
    assert "Task 1: Schema" in brief and "Add refunds" not in brief

    lead.call("update_task", id="1", owner="docs")
    docs = Puppet(sandbox, "docs")
    assert next_mail(docs)[0] == users
    done(docs, "1", reason="Three tables")
    lead.call("update_task", id="1", status="pending", reason="And an index")
    users, brief = next_mail(docs)
    assert users == [] and "coordinator wrote: And an index" in brief


def test_main_reads_tasks_without_waking_anybody_and_changes_none(sandbox, puppet):
    main = puppet("main")
    sandbox.call("stop", agent="coordinator", force=True)
    sandbox.call("create_task", subject="Schema", description="Two tables")
    assert [task["subject"] for task in main.call("list_tasks")] == ["Schema"]
    assert main.call("list_tasks", id="1")[0]["description"] == "Two tables"
    assert sandbox.call("log")["messages"] == []
    with pytest.raises(Refused, match="not for the main agent"):
        main.call("update_task", id="1", status="cancelled")
