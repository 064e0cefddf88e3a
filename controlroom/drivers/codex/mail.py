"""Putting mail and the brief into a thread, and finding out whether it got there."""

import asyncio
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from controlroom.drivers.base import NotNow
from controlroom.drivers.codex import commands, rollout
from controlroom.drivers.codex.rpc import Gone, Rejected, Server
from controlroom.drivers.codex.threads import ThreadState
from controlroom.drivers.codex.wire import Turn
from controlroom.drivers.ports import Feed
from controlroom.model.mail import Parcel

OURS = "controlroom:"
TURN_STARTS_IN = 3  # seconds, at most, once Codex has taken a message from its queue
BUSY = "it is in the middle of a turn"
_ID = re.compile(rf"{OURS}(m\d+);")


def submission(parcel: Parcel) -> dict[str, object]:
    """Codex hands the client id back once it reads the message, which is the receipt."""
    label = "".join(f"{OURS}{id};" for id in parcel.ids) or OURS
    images = [{"type": "localImage", "path": path} for path in parcel.images]
    return {"input": [{"type": "text", "text": parcel.text}, *images], "clientUserMessageId": label}


def ids_of(client_id: str | None) -> list[str]:
    return _ID.findall(client_id or "")


async def inject(
    server: Server, thread: str, role: Literal["user", "developer", "assistant"], text: str
) -> None:
    """Adds to what the model reads next, without starting a turn."""
    kind = "output_text" if role == "assistant" else "input_text"
    item = {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
    await server.call("thread/inject_items", threadId=thread, items=[item])


class MailSender:
    """Sends mail to the agent's thread, and reports whether it was read, lost or passed over."""

    def __init__(self, feed: Feed, server: Server) -> None:
        self._feed, self._server = feed, server
        self._turns: dict[str, str] = {}  # message -> the turn that is to read it; empty if not known yet
        self._connected_at = time.monotonic()

    @property
    def past_reconnect(self) -> bool:
        """Whether mail that Codex took over an earlier connection would have begun its turn by now."""
        return time.monotonic() >= self._connected_at + TURN_STARTS_IN

    async def send(self, own: ThreadState, parcel: Parcel) -> None:
        if own.in_turn and (parcel.command or not parcel.from_user):
            raise NotNow(BUSY)
        self._turns = {id: turn for id, turn in self._turns.items() if id in self._unread()}
        self._turns |= dict.fromkeys(parcel.ids, "")
        try:
            turn = submission(parcel)
            if parcel.command:
                name, arguments = parcel.command_and_arguments
                if await commands.run_built_in(self._server, own.thread, name, arguments):
                    self._feed.receipt(parcel.ids, "read")
                    return
                turn["input"] = await commands.skill_input(self._server, own.thread, name, arguments)
            if parcel.from_user:
                if not own.in_turn:
                    await self.add_held(own)
                reply = await self._server.call("turn/start", threadId=own.thread.id, **turn)
                self._turns |= dict.fromkeys(parcel.ids, reply["turn"]["id"])
            else:
                # Unlike turn/start, this cannot cut into a turn that the user has just begun.
                await self._server.call("thread/queue/add", threadId=own.thread.id, **turn)
            self._feed.receipt(set(parcel.ids) & self._unread(), "delivered")
            await self._start_queue(own)
        except Rejected:
            if own.in_turn:  # a compaction or a review takes no input
                raise NotNow(BUSY) from None
            raise
        except Gone:
            pass  # it may have arrived, which `settle` finds out

    async def add_held(self, own: ThreadState) -> None:
        """Lets the held mail ride along with a turn of the user's."""
        if held := self._feed.take_held():
            turn = own.turn
            self._turns |= dict.fromkeys(held.ids, turn or "")
            await inject(self._server, own.thread.id, "user", held.text)
            # A running turn takes it in at its next step, unless it is cut short first.
            self._feed.receipt(held.ids, "delivered" if turn else "read")

    def look_for_read(self, own: ThreadState) -> None:
        self._feed.receipt([id for id in self._unread() if was_read(own, id)], "read")

    async def settle(self, own: ThreadState, ended: Turn | None = None) -> None:
        """Between turns, finds out what became of mail that is still unread."""
        waiting = await self._start_queue(own)
        self._feed.receipt(waiting & self._unread(), "delivered")
        self.look_for_read(own)
        if own.in_turn:
            return
        for id in self._unread() - waiting:
            turn = self._turns.get(id)
            if turn is None:
                if self.past_reconnect:  # it was lost with a connection
                    self._feed.receipt([id], "queued")
            elif ended and turn == ended.id and ended.status != "completed":
                self._feed.receipt([id], "queued")
            elif ended:
                asyncio.get_running_loop().call_later(TURN_STARTS_IN, self._give_up, own, id, own.turns)

    def _give_up(self, own: ThreadState, id: str, turns: int) -> None:
        if own.turns == turns and not own.in_turn and self._server.open and id in self._unread():
            self._feed.receipt([id], "failed", "Codex passed it over, as when a hook blocks a prompt")

    async def _start_queue(self, own: ThreadState) -> set[str]:
        """Restarts Codex's queue, which an interrupt pauses, and returns the ids of our mail in it."""
        waiting: set[str] = set()
        for entry in await self._server.list_all("thread/queue/list", threadId=own.thread.id):
            ids, target = ids_of(entry["clientUserMessageId"]), {"queuedSubmissionId": entry["id"]}
            with suppress(Rejected):  # it has started by itself
                if self._unread() & set(ids):
                    waiting.update(ids)
                    if not own.in_turn:
                        await self._server.call("thread/queue/start", threadId=own.thread.id, **target)
                elif ids:  # the hub has taken them back
                    await self._server.call("thread/queue/delete", threadId=own.thread.id, **target)
        return waiting

    def _unread(self) -> set[str]:
        return {id for parcel in self._feed.in_flight() for id in parcel.ids}


def was_read(own: ThreadState, id: str) -> bool:
    """Whether the thread's rollout file has that message."""
    marks = (f"{OURS}{id};", f"[controlroom {id}:")
    return any(rollout.holds(Path(own.thread.path), mark) for mark in marks if own.thread.path)
