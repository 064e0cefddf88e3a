"""The driver of a Claude Code process that the user started: plain, a team's lead, or adopted."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from controlroom.drivers.base import Answer, Hook, NotNow
from controlroom.drivers.claude import inbox
from controlroom.drivers.claude.observer import ClaudeObserver
from controlroom.drivers.claude.rows import Row
from controlroom.drivers.ports import Feed, Port
from controlroom.drivers.teams import files, tmux_agents, writes
from controlroom.drivers.teams.keys import KeyDialogs
from controlroom.errors import Refused
from controlroom.model.mail import Parcel, frame
from controlroom.model.records import Decision, Message

KEPT = 100
_PLACES = "conversations"


class WatchedDriver(ClaudeObserver):
    how_to_fetch = "the command `controlroom read`"

    def __init__(self, feed: Feed, resolve: Callable[[str], str]) -> None:
        """`resolve` gives the key of the agent that tmux-agents knows by a name."""
        super().__init__(feed)
        self.dialogs = self._keys = KeyDialogs(self)
        self._resolve = resolve
        if feed.agent.pane is None:
            self.can = ("deliver", "stop")

    def follow(self, path: Path) -> None:
        """A conversation that is resumed keeps what was read of it, whatever its row was called then."""
        port, agent = self.feed.port, self.feed.agent
        places = dict(port.recall(_PLACES) or {})
        if (place := places.pop(path.stem, None)) and self.transcript and agent.team:
            # At /resume, what was said before stays with the team that it was said in.
            self._saved = {"path": str(path), "offset": place["offset"]}
        elif place:
            port.remember(_PLACES, places or None)
            old = port.room.agents.get(place["key"])
            if old is None or (not old.live and old.origin == "watched"):
                port.rename(place["key"], agent)
            if place["key"] == agent.key or place["key"] not in port.room.agents:
                self._saved = {"path": str(path), "offset": place["offset"]}
        super().follow(path)

    def prepare(self, row: Row) -> Row:
        return tmux_agents.take_frames(self.feed, row, self._resolve)

    def owns(self, hook: Hook) -> bool:
        return self.feed.agent.origin == "adopted" and super().owns(hook)

    async def answer(self, decision: Decision, answer: Answer) -> None:
        if self.prompts.holds(decision):
            self.prompts.answer(decision, answer)
        else:
            await self._keys.press(self, decision, answer)

    async def deliver(self, parcel: Parcel) -> None:
        self.refresh()
        agent = self.feed.agent
        if agent.pane and (parcel.from_user or agent.origin == "adopted"):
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
    if "path" in (saved := port.recall(f"claude:{key}") or {}):
        places = (port.recall(_PLACES) or {}) | {
            Path(saved["path"]).stem: {"key": key, "offset": saved["offset"]}
        }
        port.remember(_PLACES, dict(list(places.items())[-KEPT:]))


def framed(feed: Feed, parcel: Parcel) -> str:
    """A parcel under headers, also the user's own words, for a channel that is not the user's."""
    messages = (feed.port.get("message", id) for id in parcel.ids)
    return "\n\n".join(frame(message) for message in messages if isinstance(message, Message))


async def post(feed: Feed, path: Path, parcel: Parcel) -> None:
    first = feed.port.get("message", parcel.ids[0])
    summary = first.summary if isinstance(first, Message) else ""
    await asyncio.to_thread(writes.post, path, framed(feed, parcel), summary)
