"""Where an agent's words go, for what only a CLI's driver reports."""

import asyncio

from controlroom.hub.assembly import Hub
from controlroom.model.records import Agent
from controlroom.model.views import belongs


def run_in_room(project, steps):
    """Runs steps on a hub. Returns the texts of each view."""

    async def run():
        hub = Hub(project)
        hub.store.put(Agent(name="main", role="main", status="idle"))
        hub.store.put(Agent(name="lead", role="coordinator", parent="main", status="idle"))
        steps(hub)
        hub.store.flush()
        items = [*hub.store.journal.scan("entry"), *hub.store.journal.scan("message")]
        hub.close()
        return {
            view: sorted(item.text for item in items if belongs(item, view, "main", "lead"))
            for view in ("chat", "inbox")
        }

    return asyncio.run(run())


def test_all_that_main_says_is_in_the_chat_and_is_never_sent_on(tmp_path):
    def steps(hub):
        main, request = hub.port.feed("main"), hub.outbox.send("lead", "main", "request", "Ask which colour")
        main.turn_started(for_user=False)
        main.receipt([request.id], "read")
        main.said("1", "Which colour?", for_user=False)
        main.turn_ended("Which colour?")
        assert hub.store.get("message", request.id).state == "read"

    assert run_in_room(tmp_path, steps) == {"chat": ["Which colour?"], "inbox": ["Ask which colour"]}


def test_words_for_the_user_are_shown_once_and_only_mains_in_the_chat(tmp_path):
    def steps(hub):
        for name in ("main", "lead", "lead"):
            hub.port.feed(name).said_to_user("1", f"From {name}")

    assert run_in_room(tmp_path, steps) == {"chat": ["From main"], "inbox": ["From lead"]}
