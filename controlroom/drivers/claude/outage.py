"""Finding out from the transcript what became of mail and prompts while nothing was heard of them."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from controlroom.drivers.base import NotNow
from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.liveness import is_frozen
from controlroom.drivers.claude.receipts import shows
from controlroom.drivers.claude.registry import Session
from controlroom.drivers.claude.transcript import Transcript
from controlroom.drivers.ports import Feed
from controlroom.model.mail import Parcel
from controlroom.model.records import Message

HOOKS_SECONDS = 60  # that the user's hooks may take over a prompt, which is in no record until they end
WRITE_SECONDS = 1  # by which the transcript may lag
ROUNDING = 0.002  # the transcript's times are in whole milliseconds


class MailSearch:
    """Looks for mail that has had no receipt."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._awake_since: dict[float, float] = {}  # for each attempt, since when the CLI is known to read

    async def recorded(
        self, parcel: Parcel, transcript: Transcript | None, pid: int | None, session: Session | None
    ) -> bool:
        """Whether the transcript shows this mail. Raises NotNow if it yet may."""
        message = self._feed.port.get("message", parcel.ids[0])
        if not isinstance(message, Message):
            return False
        attempted_at = message.attempted_at or message.time
        # The user may have sent the same words before, so only this attempt counts.
        since = attempted_at if parcel.from_user else message.time
        if transcript is not None:
            launched_at = self._feed.agent.launched_at
            found = await asyncio.to_thread(_search, transcript.path, parcel, since, launched_at)
            if found:
                self._awake_since.pop(attempted_at, None)
                return True
        if await asyncio.to_thread(is_frozen, pid, session):
            self._awake_since.clear()
            raise NotNow("it has not read its input yet")
        if self._may_have_just_woken(attempted_at) or self._may_be_in_hooks(attempted_at, session):
            raise NotNow("it may have it")
        self._awake_since.pop(attempted_at, None)
        return False

    def _may_have_just_woken(self, attempted_at: float) -> bool:
        now = time.monotonic()
        return now - self._awake_since.setdefault(attempted_at, now) < WRITE_SECONDS

    def _may_be_in_hooks(self, attempted_at: float, session: Session | None) -> bool:
        now = time.time()
        if session is None or self._feed.port.room.age(attempted_at, now) >= HOOKS_SECONDS:
            return False
        return session.status == "busy" or now - session.since < WRITE_SECONDS


def _search(path: Path, parcel: Parcel, since: float, launched_at: float) -> bool:
    recent = Transcript(path)
    recent.skip_to_recent()
    for row in recent.read():
        if row.operation and row.at < launched_at:
            continue  # what an earlier process had queued is gone
        if row.at >= since - ROUNDING and shows(row, parcel):
            return True
    return False


def find_call(
    transcript: Transcript, event: Event, live_since: float, is_taken: Callable[[str], bool]
) -> tuple[str, bool] | None:
    """The id of the tool call that a prompt's hook is for, and whether it was answered in the pane.

    A hook outlives a Yes in the pane, so only calls that were open when it began can be its own.
    """
    recent = Transcript(transcript.path)
    recent.skip_to_recent()
    inputs: dict[str, object] = {}
    settled_at: dict[str, float] = {}
    for row in recent.read(end=transcript.offset):
        for block in row.blocks("tool_use"):
            if row.at >= live_since and block.name == event.tool_name:
                inputs[block.id] = block.input
        for id in (row.tool_use_id, *(block.tool_use_id for block in row.blocks("tool_result"))):
            settled_at.setdefault(id, row.at)
    settled_before = {id for id, at in settled_at.items() if at < event.asked_at}
    alike = [id for id in inputs if id not in settled_before and not is_taken(id)]
    # The CLI fills in a plan's text, and another hook may rewrite any input.
    ids = [id for id in alike if inputs[id] == event.tool_input] or alike
    return (ids[0], ids[0] in settled_at) if ids else None
