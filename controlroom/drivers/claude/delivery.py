"""Getting mail to a Claude Code process: the user's words by paste, everyone else's by its socket."""

import asyncio
import math
import time
from collections.abc import Callable
from pathlib import Path

from controlroom.api.conversations import SlashCommand
from controlroom.drivers.base import NotNow, pane_of, process_of
from controlroom.drivers.claude import inbox, pane
from controlroom.drivers.claude.commands import CommandList
from controlroom.drivers.claude.keybindings import submit_key
from controlroom.drivers.claude.prompts import Prompts
from controlroom.drivers.claude.receipts import fetch_line, prompt_of
from controlroom.drivers.claude.registry import Session
from controlroom.drivers.claude.rows import Row
from controlroom.drivers.ports import Feed
from controlroom.errors import Refused
from controlroom.host import tmux
from controlroom.model.mail import Parcel
from controlroom.model.records import USER, Message

CONTEXT_LIMIT = 9500  # characters that a hook can add to a prompt before the CLI cuts them to a preview
AVOID_SOCKET_SECONDS = 60  # after the CLI has dropped a message
MAX_ANNOUNCEMENTS = 2  # of one message, to an agent that does not fetch it


class Delivery:
    def __init__(self, feed: Feed, prompts: Prompts, how_to_fetch: str, home: Callable[[], Path]) -> None:
        self._feed, self._prompts, self._home = feed, prompts, home
        self.how_to_fetch = how_to_fetch
        self.bypass = False  # as last seen
        self._typing = asyncio.Lock()
        self._commands = CommandList()
        self._avoid_socket_until = 0.0
        self._by_socket: list[str] = []  # the ids last written to its socket
        self._to_fetch: set[str] = set()  # mail for which it is given only a fetch line
        self._ignored: set[str] = set()  # mail of which it is told again only along with something new

    async def look(self) -> pane.Screen:
        """What its pane shows; `unknown` if it has none that we can read."""
        try:
            screen = await self.in_pane(pane.look)
        except NotNow:
            return pane.Screen("unknown")
        if screen.bypass is not None:
            self.bypass = screen.bypass
        return screen

    async def deliver(self, parcel: Parcel, session: Session | None) -> None:
        if parcel.command:
            await self._run_command(parcel, session)
        elif parcel.from_user:
            if odd := next((image for image in parcel.images if '"' in image or "#" in image), None):
                raise Refused(f'Claude Code cannot attach an image with " or # in its path. Rename {odd}')
            await self.submit(pane.inert(prompt_of(parcel)), session)
        elif self._nothing_new():
            raise NotNow("it was told to fetch its mail and did not; it is told again after its next turn")
        elif not await self._send_by_socket(parcel, session):
            await self.submit(self._announce(parcel), session)

    async def commands(self, session: Session | None) -> list[SlashCommand]:
        if self._feed.agent.pane is None or self._feed.agent.role == "teammate":
            return []
        if session is None or session.status is None:
            raise Refused(f"{self._feed.agent.name} has not finished starting")
        return await self._commands.get(session.pid, session.cwd, self._feed.port.env)

    async def _run_command(self, parcel: Parcel, session: Session | None) -> None:
        if self._feed.agent.status == "working":  # queued in the CLI, it would leave no receipt
            raise NotNow("a command runs once the turn is over")
        name, _ = parcel.command_and_arguments
        if not self._commands.has(name):
            await self.commands(session)
        if not self._commands.has(name):  # the CLI would drop it, or take another for it
            raise Refused(f"it has no command /{name}")
        await self.submit(pane.sendable(parcel.text), session)

    def as_context(self, held: Parcel) -> str:
        """What a hook adds to a prompt for held mail to ride along."""
        self._to_fetch -= set(held.ids)
        return held.text if len(held.text) < CONTEXT_LIMIT else self._announce(held)

    def _announce(self, parcel: Parcel) -> str:
        """The line that goes in place of this mail, which it is now left to fetch."""
        self._to_fetch.intersection_update(self._feed.port.room.messages)
        self._to_fetch.update(parcel.ids)
        return fetch_line(parcel.ids, self.how_to_fetch)

    def carries(self, id: str) -> bool:
        message = self._feed.port.room.messages[id]
        return message.attempted_at is not None and id not in self._to_fetch and not message.to_fetch

    def unfetched(self, mail: list[Message]) -> None:
        """Takes note of what a turn left unfetched. One that failed or was cut short is not started again."""
        agent = self._feed.agent
        halted = bool(agent.error) or agent.interrupted
        self._ignored = {message.id for message in mail if halted or message.attempts >= MAX_ANNOUNCEMENTS}

    def _nothing_new(self) -> bool:
        if not self._ignored:
            return False
        mail = (m for m in self._feed.port.room.messages.values() if m.to == self._feed.agent.key)
        return all(m.id in self._ignored for m in mail if m.state == "queued" and m.sender != USER)

    async def submit(self, text: str, session: Session | None) -> None:
        """Types text exactly as given into an empty prompt box, or raises NotNow."""
        async with self._typing:
            dialog_open = NotNow(pane.WHY_NOT["dialog"])
            if (session and session.status == "waiting") or self._prompts.imminent:
                raise dialog_open
            screen = await self.in_pane(pane.look)
            if screen.showing != "empty":
                raise NotNow(pane.WHY_NOT[screen.showing])
            if self._prompts.imminent:  # announced while tmux was answering
                raise dialog_open
            key = submit_key(self._home())
            if not await self.in_pane(lambda target: pane.submit(target, text, key, screen)):
                raise dialog_open

    async def finish_typing(self) -> None:
        """Returns once a paste that is under way has reached the pane, or has been given up."""
        async with self._typing:
            pass

    async def press(self, key: str) -> None:
        await self.in_pane(lambda target: tmux.paste(target, key))

    async def in_pane[Result](self, act: Callable[[tmux.Pane], Result]) -> Result:
        agent = self._feed.agent
        target, process = pane_of(agent), process_of(agent)
        if target is None:
            raise NotNow("it does not run in a tmux pane")
        if process and not process.alive:  # its pane may hold a shell by now
            raise NotNow("it has exited")
        try:
            return await asyncio.to_thread(act, target)
        except Refused as error:
            raise NotNow(str(error)) from None

    def read(self, row: Row) -> None:
        """Notices the CLI dropping or holding what came by its socket, of which a sender is not told."""
        if row.subtype != "informational" or "peer message" not in row.text:
            return
        messages = self._feed.port.room.messages
        unseen = [id for id in self._by_socket if id in messages and messages[id].state == "queued"]
        if unseen:
            self.avoid_socket(math.inf if row.text.startswith("Held") else AVOID_SOCKET_SECONDS)
            self._feed.receipt(unseen, "queued", "Claude Code did not take it from its socket")

    def avoid_socket(self, seconds: float = math.inf) -> None:
        self._avoid_socket_until = time.monotonic() + seconds

    async def _send_by_socket(self, parcel: Parcel, session: Session | None) -> bool:
        self._to_fetch -= set(parcel.ids)
        if set(parcel.ids) & set(self._by_socket):
            # The socket gave no receipt for this last time, and the CLI drops a repeated message.
            self.avoid_socket(AVOID_SOCKET_SECONDS)
        if not (session and session.messaging_socket_path) or time.monotonic() < self._avoid_socket_until:
            return False
        await self.look()  # shift+tab changes the mode with no hook
        if self.bypass:  # the CLI would hold the message behind a dialog
            return False
        self._by_socket = parcel.ids
        try:
            await inbox.send(session.messaging_socket_path, parcel.text)
        except OSError:
            return False
        return True
