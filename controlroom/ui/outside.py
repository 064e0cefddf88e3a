"""What the screen does beyond its own window: agents' panes, the clipboard, the editor and the draft."""

from __future__ import annotations

import asyncio
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host import paths, tmux, visits
from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.model.text import plain
from controlroom.ui.drafts import Drafts
lazy from controlroom.ui.desk import Desk

SAVE_SECONDS = 0.5


def pane_owner(room: Room, agent: Agent) -> Agent:
    """The agent or, for one that runs inside another's process, that other."""
    inside = room.chain(agent.key) if agent.live and agent.role in ("teammate", "subagent") else []
    return next((room.agents[key] for key in inside if room.agents[key].pane), agent)


class Outside:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._drafts = Drafts(paths.state_dir(desk.link.project) / "draft.txt")
        self._saving: asyncio.TimerHandle | None = None
        self._bound: str | None = None  # the tmux server on which the way back is bound
        self._unbinding = asyncio.Lock()

    def load_draft(self) -> None:
        self.desk.composer.set(self._drafts.take())

    def draft_changed(self) -> None:
        if self._saving is None:
            self._saving = asyncio.get_running_loop().call_later(SAVE_SECONDS, self.save_draft)

    def save_draft(self) -> None:
        self._saving = None
        try:
            self._drafts.keep(self.desk.chat.unsent())
        except (OSError, Refused) as error:
            self.desk.complain(f"The draft could not be saved: {error}")

    async def edit_draft(self) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "message.md")
            file.write_text(self.desk.composer.text, encoding="utf-8")
            if status := await self._hand_over(["sh", "-c", f'{editor} "$1"', "sh", str(file)], os.environ):
                how = "was interrupted" if status < 0 else f"ended with status {status}"
                raise Refused(f"{editor} {how}; the draft is as it was")
            self.desk.composer.set(file.read_text(encoding="utf-8-sig", errors="replace").rstrip())
        self.save_draft()

    async def copy(self, text: str) -> None:
        """OSC 52 reaches the user's own clipboard, over SSH too. In tmux, only tmux may send it."""
        text = plain(text)
        if pane := visits.own_pane():
            with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                await asyncio.to_thread(
                    tmux.run, pane.socket, "load-buffer", "-w", file.name.replace("#", "##")
                )
        else:
            self.desk.app.copy_to_clipboard(text)
        self.desk.tell(f"Copied {len(text):,} characters")

    async def jump(self, agent: Agent, *, to_prompt: bool) -> None:
        """Goes to an agent's pane. A teammate's prompts open in that of its lead."""
        room = self.desk.room
        lead = room.agents.get(agent.parent or "") if to_prompt and agent.role == "teammate" else None
        host = pane_owner(room, lead or agent)
        if not (host.tmux and host.pane):
            raise Refused(
                f"{host.name} " + ("does not run in a tmux pane" if host.live else "is not running")
            )
        target, home = tmux.Pane(host.tmux, host.pane), visits.own_pane()
        await asyncio.to_thread(visits.require, target)
        await self.desk.link.call("release", agent=agent.key)
        await self.returned()
        self._bound = target.socket
        if home and visits.same_server(home, target):
            await asyncio.to_thread(visits.switch, home, target)
            return
        command = await asyncio.to_thread(visits.attach_command, target, os.ttyname(0))
        status = await self._hand_over(
            command, {name: value for name, value in os.environ.items() if name != "TMUX"}
        )
        await self.returned()
        if status:
            raise Refused(f"tmux could not attach to {agent.name}'s pane")

    def touched(self) -> None:
        """The user is here, by whatever way they came."""
        if self._bound:
            self.desk.start(self.returned())

    async def returned(self) -> None:
        """Takes the way back out of tmux. The next visit waits for that, or it would lose its own."""
        async with self._unbinding:
            socket, self._bound = self._bound, None
            if socket:
                await asyncio.to_thread(visits.unbind, socket)

    async def leave(self) -> None:
        self.save_draft()
        await self.returned()

    async def _hand_over(self, command: Sequence[str], env: Mapping[str, str]) -> int:
        """Gives a program the terminal. The screen goes on following the hub meanwhile."""
        with self.desk.app.stepped_aside():
            process = await asyncio.create_subprocess_exec(*command, env=env)
            return await process.wait()
