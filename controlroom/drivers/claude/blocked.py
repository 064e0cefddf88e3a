"""Prompts that a hook of the user's blocks. The CLI's notice and our own hook come in either order."""

import time
from dataclasses import dataclass, field, replace

from controlroom.drivers.claude.receipts import digest, prompt_of, to_fetch
from controlroom.drivers.claude.rows import as_typed
from controlroom.drivers.ports import Feed
from controlroom.model.mail import ids_in
from controlroom.model.records import Message
from controlroom.model.text import one_line

KEPT = 10
HOOK_LAG = 5  # seconds by which our hook may follow the notice


@dataclass(slots=True)
class Prompt:
    key: str  # the digest of its text
    mail: list[str]  # the ids of our messages in it
    pasted: bool  # by us
    turn: str | None = None  # the turn that it seemed to start
    queued: bool = False  # in the CLI, behind a turn or a compaction
    riding: list[str] = field(default_factory=list)  # held mail that our hook added


class BlockedPrompts:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._heard: list[Prompt] = []  # by our hook, and not yet in the transcript
        self._early = ("", 0.0)  # a prompt whose notice came first, and when

    def heard(self, text: str) -> Prompt | None:
        """Our hook saw a prompt. None if that is already known to be blocked."""
        prompt = self._describe(text)
        key, at = self._early
        if key == prompt.key and time.monotonic() - at < HOOK_LAG:
            self._early = ("", 0.0)
            return None
        self._heard = [*self._heard[-KEPT:], prompt]
        return prompt

    def passed(self, text: str) -> None:
        if self._heard:
            key = digest(text)
            self._heard = [each for each in self._heard if each.key != key]

    def notice(self, text: str) -> Prompt:
        """Fails the mail in the prompt that a notice quotes or, if it quotes none, in the last."""
        cause, has_quote, quoted = text.partition("Original prompt: ")
        fitting = [each for each in self._heard if not has_quote or each.key == digest(quoted)]
        if fitting:
            prompt = fitting[-1]
            self._heard.remove(prompt)
        else:
            prompt = self._describe(quoted)
            self._early = (prompt.key, time.monotonic())
        self._feed.receipt(prompt.riding, "queued")
        why = one_line(f"a hook of yours blocked it: {cause.rpartition(']: ')[2]}", 200)
        for id in prompt.mail:
            # Not a receipt, which could not overrule the one that our hook gave.
            if isinstance(message := self._feed.port.get("message", id), Message):
                self._feed.port.put(replace(message, state="failed", why=why, read_at=None))
        return prompt

    def _describe(self, text: str) -> Prompt:
        key, sent = digest(text), self._feed.in_flight()
        words = next((p.ids for p in sent if p.from_user and digest(prompt_of(p)) == key), [])
        pasted = words or to_fetch(as_typed(text))
        ours = {id for parcel in sent for id in parcel.ids}
        return Prompt(key, [id for id in pasted or ids_in(text) if id in ours], bool(pasted))
