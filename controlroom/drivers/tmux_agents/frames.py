"""The frames in which tmux-agents' `tmux-ask` types one agent's message into another's prompt."""

import re
from collections.abc import Callable

from controlroom.drivers.ports import Feed
from controlroom.model.records import Message
from controlroom.model.text import one_line

MARK = "via tmux-ask"  # in every frame
_FRAME = re.compile(
    r"^\[(?P<kind>request|reply|notice) from (?P<sender>[\w.~-]+) to (?P<to>[\w.~-]+) via tmux-ask"
    r"(?: · (?P<id>m[0-9a-f]+))?\]\n(?P<body>.*?)\n\[end of (?P=kind) from (?P=sender) to (?P=to)\]",
    re.DOTALL | re.MULTILINE,
)
_ADVICE = re.compile(r"\n\n\((?:You are |[^\n]*\b(?:answer|reply)\b)(?:(?!\n\n).)*\)\s*\Z", re.DOTALL)


def take(feed: Feed, prompt: str, *, id: str, at: float, key_of: Callable[[str], str]) -> str | None:
    """Records the frames in a prompt as messages, and returns the rest of it. None if it has no frame.

    `id` and `at` are the prompt's. `key_of` gives the key of the agent that tmux-agents knows by a name.
    """
    frames = list(_FRAME.finditer(prompt))
    for number, frame in enumerate(frames):
        message_id = "tmux-ask:" + (frame["id"] or f"{id}:{number}")
        body = _ADVICE.sub("", frame["body"]).strip()
        if feed.port.get("message", message_id) is None:
            message = Message(
                id=message_id,
                time=at,
                sender=key_of(frame["sender"]),
                to=feed.agent.key,
                kind=frame["kind"],
                summary=one_line(body, 200),
                text=body,
                state="read",
                read_at=at,
            )
            feed.port.put(message)
    return _FRAME.sub("", prompt).strip() if frames else None
