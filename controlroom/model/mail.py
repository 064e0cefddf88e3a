"""Mail as its recipient sees it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

from controlroom.model.records import HUB, USER, Message, name_of
from controlroom.model.text import plain
from controlroom.model.tool_names import SEND_MESSAGE

_HEADER = re.compile(r"^\[controlroom (m\d+):", re.MULTILINE)
_WHOLE_HEADER = re.compile(
    r"^\[controlroom m\d+: \w+ from (?:agent ([^\s,]+)|the (user))?.*\]\n", re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class Parcel:
    """One delivery: the user's own words as they wrote them, or a framed batch of everyone else's."""

    ids: list[str]
    text: str
    from_user: bool = False
    command: bool = False  # the text is a slash command that the user picked, and is to run
    images: Sequence[str] = ()  # files for the model to see

    @property
    def command_and_arguments(self) -> tuple[str, str]:
        name, *rest = self.text.split(maxsplit=1)
        return name.removeprefix("/"), "".join(rest).strip()


def parcel_of(messages: Sequence[Message]) -> Parcel:
    if len(messages) == 1 and is_users(messages[0]):
        words = messages[0]
        return Parcel(
            [words.id], words.text, from_user=True, command=words.command, images=tuple(words.images)
        )
    return Parcel([m.id for m in messages], "\n\n".join(frame(m) for m in messages))


def is_users(message: Message) -> bool:
    """Whether it travels by the user's own channel."""
    return message.sender == USER and message.kind in ("text", "answer")


def frame(message: Message, *, whole: bool = False) -> str:
    """The message under a header that its own text cannot forge. A long one is only pointed to."""
    if message.sender == USER:
        source = "the user"
    else:
        who = "the control room" if message.sender == HUB else f"agent {name_of(message.sender)}"
        source = f"{who}, not from the user"
    header = f"{message.kind} from {source}"
    if message.reply_to:
        header += f", in answer to {message.reply_to}"
    if message.kind == "request":
        header += f". Answer with {SEND_MESSAGE}, reply_to={message.id}"
    text = message.text
    if message.file and not whole:
        text = f"{message.summary}\n(The whole text: {message.file}, or read_messages with id={message.id})"
    return f"[controlroom {message.id}: {header}]\n" + plain(text).replace("[controlroom", "[ controlroom")


def unframed(text: str) -> list[tuple[str, str]]:
    """The sender's name and the words of each framed message, if a text starts with one. Only for showing."""
    before, *parts = _WHOLE_HEADER.split(text)
    if before.strip():
        return []
    messages = batched(parts, 3, strict=True)
    return [(agent or user or HUB, words.strip()) for agent, user, words in messages]


def ids_in(text: str) -> list[str]:
    """The ids of the framed messages in a text that an agent received."""
    return _HEADER.findall(text)
