"""Finding out from the transcript what became of mail and prompts while nothing was heard of them."""

import asyncio
import time

from controlroom.drivers.base import NotNow
from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.receipts import shows
from controlroom.drivers.claude.transcript import Transcript
from controlroom.model.mail import Parcel
from controlroom.model.records import Message
lazy from controlroom.drivers.claude.observer import ClaudeObserver

LOOKS, LOOK_EVERY = 20, 0.25  # for a call that the CLI has yet to write down
HOOKS_SECONDS = 60  # that the user's hooks may take over a prompt, which is in no record until they end
WRITE_SECONDS = 1  # by which the transcript may lag


async def recorded(observer: ClaudeObserver, parcel: Parcel) -> bool:
    """Whether the transcript shows this mail. Raises NotNow if it yet may."""
    port, session, now = observer.feed.port, observer.session, time.time()
    if observer.transcript is None or not isinstance(message := port.get("message", parcel.ids[0]), Message):
        return False
    attempted_at = message.attempted_at or message.time
    # The same words may have been sent before, and what an earlier process had queued is gone.
    since = attempted_at if parcel.from_user else message.time
    recent, launched = Transcript(observer.transcript.path), observer.feed.agent.launched_at

    def search() -> bool:
        recent.skip_to_recent()
        rows = (row for row in recent.read() if row.at >= (launched if row.operation else 0))
        return any(row.at >= since - 0.002 and shows(row, parcel) for row in rows)

    if await asyncio.to_thread(search):
        return True
    busy = session and (session.status == "busy" or now - session.since < WRITE_SECONDS)
    if busy and port.room.age(attempted_at, now) < HOOKS_SECONDS:
        raise NotNow("it may have it")
    return False


async def unsettled_call(observer: ClaudeObserver, event: Event) -> str | None:
    """The id of the tool call that a prompt is for, unless that has been answered in the pane."""
    for _ in range(LOOKS):
        if found := _find(observer, event):
            id, settled = found
            return None if settled else id
        await asyncio.sleep(LOOK_EVERY)
        observer.refresh()
    return None


def _find(observer: ClaudeObserver, event: Event) -> tuple[str, bool] | None:
    """A hook outlives a Yes in the pane, so only calls that were open when it began can be its own."""
    if observer.transcript is None:
        return None
    recent = Transcript(observer.transcript.path)
    recent.skip_to_recent()
    inputs: dict[str, object] = {}
    settled: dict[str, float] = {}
    for row in recent.read(end=observer.transcript.offset):
        if row.at >= observer.live_since:
            inputs |= {b.id: b.input for b in row.blocks("tool_use") if b.name == event.tool_name}
        for id in (row.tool_use_id, *(block.tool_use_id for block in row.blocks("tool_result"))):
            settled.setdefault(id, row.at)
    since = event.asked_at
    alike = [id for id in inputs if settled.get(id, since) >= since and not observer.prompts.waits_on(id)]
    # The CLI fills in a plan's text, and another hook may rewrite any input.
    ids = [id for id in alike if inputs[id] == event.tool_input] or alike
    return (ids[0], ids[0] in settled) if ids else None
