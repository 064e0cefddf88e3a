"""Each limit on a count, lowered so that it is quick to reach."""

import pytest

from controlroom.errors import Refused
from controlroom.hub.callers import Caller
from tests.rules.test_conductor import in_hub

MESSAGE = {"to": "api", "text": "Hello", "kind": "fyi"}
CHOICE = {"summary": "Go?", "options": ["a", "b"], "default": "a"}


@pytest.mark.parametrize(
    ("limit", "op", "args", "table", "words"),
    [
        (
            "mail.outbox.SENDS_A_MINUTE",
            "send_message",
            MESSAGE,
            "messages",
            "more than 3 messages in a minute",
        ),
        ("mail.outbox.OPEN_LIMIT", "send_message", MESSAGE, "messages", "3 messages are unread"),
        (
            "tasks.operations.TASK_LIMIT",
            "create_task",
            {"subject": "Work"},
            "tasks",
            "3 tasks are already open",
        ),
        (
            "decisions.operations.OPEN_LIMIT",
            "request_decision",
            CHOICE,
            "decisions",
            "3 decisions are already open",
        ),
    ],
)
def test_one_past_a_limit_is_refused_and_leaves_nothing(sandbox, monkeypatch, limit, op, args, table, words):
    monkeypatch.setattr(f"controlroom.hub.{limit}", 3)

    async def scenario(hub, _):
        for _ in range(3):
            hub.operations.perform(Caller("coordinator"), op, args)
        with pytest.raises(Refused, match=words):
            hub.operations.perform(Caller("coordinator"), op, args)
        assert len(getattr(hub.store.room, table)) == 3

    in_hub(sandbox, scenario)


def test_a_room_that_is_full_of_open_messages_still_takes_their_replies(sandbox, monkeypatch):
    monkeypatch.setattr("controlroom.hub.mail.outbox.OPEN_LIMIT", 3)

    async def scenario(hub, _):
        def send(sender, **fields):
            return hub.operations.perform(Caller(sender), "send_message", {"text": "Hello", **fields})

        requests = [send("coordinator", to="api")["id"] for _ in range(3)]
        with pytest.raises(Refused, match="3 messages are unread"):
            send("docs", to="coordinator", kind="reply")
        hub.delivery.receipt("api", requests, "read")
        for id in requests:
            send("api", to="coordinator", reply_to=id)
        assert [hub.store.get("message", id).state for id in requests] == ["answered"] * 3

    in_hub(sandbox, scenario)
