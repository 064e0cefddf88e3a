"""The driver of a Claude Code process that the user started: plain, a team's lead, or adopted."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from controlroom.drivers.base import Answer, Hook, NotNow
from controlroom.drivers.claude import inbox
from controlroom.drivers.claude.notes import PROGRESS
from controlroom.drivers.claude.observer import ClaudeObserver
from controlroom.drivers.claude.rows import Body, Origin, Row, as_typed
from controlroom.drivers.claude.teams import files, writes
from controlroom.drivers.claude.teams.key_dialogs import KeyDialogs
from controlroom.drivers.claude.teams.notes import PLACES
from controlroom.drivers.ports import Feed, Port
from controlroom.drivers.tmux_agents import frames
from controlroom.errors import Refused
from controlroom.model.mail import Parcel, frame
from controlroom.model.records import Decision, Message

PLACES_KEPT = 100


class WatchedDriver(ClaudeObserver):
    how_to_fetch = "the command `controlroom read`"

    def __init__(self, feed: Feed, key_of: Callable[[str], str]) -> None:
        """`key_of` gives the key of the agent that tmux-agents knows by a name."""
        super().__init__(feed)
        self.dialogs = self._keys = KeyDialogs(self)
        self._key_of = key_of
        if feed.agent.pane is None:
            self.can = ("deliver", "stop")

    def follow(self, path: Path) -> None:
        """A conversation that is resumed keeps what was read of it, whatever its row was called then."""
        port, agent = self.feed.port, self.feed.agent
        places = dict(port.recall(PLACES) or {})
        place = places.pop(path.stem, None)
        if place and self.transcript and agent.team:
            # At /resume, what was said before stays with the team that it was said in.
            self._saved = {"path": str(path), "offset": place["offset"]}
        elif place:
            port.remember(PLACES, places or None)
            old = port.room.agents.get(place["key"])
            if old is None or (not old.live and not old.is_member):
                port.rename(place["key"], agent)
            if place["key"] == agent.key or place["key"] not in port.room.agents:
                self._saved = {"path": str(path), "offset": place["offset"]}
        super().follow(path)

    def prepare(self, row: Row) -> Row:
        """Takes tmux-agents' messages out of a prompt. Only what is left of it was typed by the user."""
        if row.type not in ("user", "attachment") or frames.MARK not in row.text or row.is_compact_summary:
            return row
        typed = frames.take(self.feed, as_typed(row.text), id=str(row.uuid), at=row.at, key_of=self._key_of)
        if typed is None:
            return row
        changes = {} if typed else {"origin": Origin(kind="peer")}
        if row.attachment:
            attachment = row.attachment.model_copy(update=changes | {"prompt": typed})
            return row.model_copy(update={"attachment": attachment})
        return row.model_copy(update=changes | {"message": Body(content=typed)})

    def owns(self, hook: Hook) -> bool:
        return self.feed.agent.is_adopted and super().owns(hook)

    async def answer(self, decision: Decision, answer: Answer) -> None:
        if self.prompts.holds(decision):
            self.prompts.answer(decision, answer)
        else:
            await self._keys.press(self, decision, answer)

    async def deliver(self, parcel: Parcel) -> None:
        self.refresh()
        agent = self.feed.agent
        if agent.pane and (parcel.from_user or agent.is_adopted):
            await super().deliver(parcel)
            return
        # With no pane to type in, or no command to fetch mail by, it must be handed over whole.
        await self.delivery.look()
        socket = self.session and self.session.messaging_socket_path
        if socket and not self.delivery.bypass:
            try:
                await inbox.send(socket, framed(self.feed, parcel))
            except OSError as error:
                raise NotNow(f"its socket does not answer: {error.strerror}") from None
        elif agent.leads:
            await post(self.feed, files.inbox_path(self.home, agent.leads, files.LEAD), parcel)
        else:
            raise Refused(f"{agent.name} can only be written to in its own terminal")


def keep_place(port: Port, key: str) -> None:
    """Notes how far the conversation of an agent that has ended was read."""
    saved = port.recall(PROGRESS.of(key)) or {}
    if "path" in saved:
        places = dict(port.recall(PLACES) or {})
        places[Path(saved["path"]).stem] = {"key": key, "offset": saved["offset"]}
        port.remember(PLACES, dict(list(places.items())[-PLACES_KEPT:]))


def framed(feed: Feed, parcel: Parcel) -> str:
    """A parcel under headers, also the user's own words, for a channel that is not the user's."""
    messages = (feed.port.get("message", id) for id in parcel.ids)
    return "\n\n".join(frame(message) for message in messages if isinstance(message, Message))


async def post(feed: Feed, path: Path, parcel: Parcel) -> None:
    first = feed.port.get("message", parcel.ids[0])
    summary = first.summary if isinstance(first, Message) else ""
    await asyncio.to_thread(writes.post, path, framed(feed, parcel), summary)
