"""Prompts that no hook can answer: matched to the dialog in a pane, and answered there with one key."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from controlroom.drivers.base import Answer, NotNow
from controlroom.drivers.claude.dialogs import Dialogs
from controlroom.drivers.claude.observer import ClaudeObserver
from controlroom.drivers.claude.prompts import CALL
from controlroom.drivers.claude.teams import dialog
from controlroom.drivers.claude.teams.dialog import Dialog
from controlroom.drivers.claude.teams.notes import PRESSED
from controlroom.drivers.claude.tools import PLAN, Call
from controlroom.drivers.claude.transcript import Transcript
from controlroom.errors import Refused
from controlroom.host import tmux
from controlroom.model.records import Decision

FIRST_LOOKS = (0.03, 0.07, 0.1, 0.2, 0.3)  # seconds; the pane and the transcript follow the registry
LOOK_SECONDS = 1.5  # the next of several queued prompts comes up with no other sign
DEAF_SECONDS = 0.7  # a dialog drops keys for its first moments
OPEN_SECONDS, CONFIRM_SECONDS = 2.0, 5.0
_PANE = "Open its pane"


class _Asked(NamedTuple):
    """The tool call that a dialog is about."""

    asker: ClaudeObserver
    id: str
    call: Call


class KeyDialogs(Dialogs):
    """The dialogs in one pane, which are its own agent's and those of all its teammates."""

    _observer: ClaudeObserver

    def __init__(self, observer: ClaudeObserver) -> None:
        super().__init__(observer)
        self._port = observer.feed.port
        self._reader: asyncio.Task[None] | None = None
        self._look_again = asyncio.Event()
        self._looks = 0  # since the dialog in front was last known
        self._front: Dialog | None = None  # the dialog that the pane showed at the last look
        self._front_since = 0.0
        self._since = 0.0  # of the registry's status, as last seen
        self._pressing = asyncio.Lock()

    def check(self) -> None:
        session = self._observer.session
        if session and session.since != self._since:
            self._since, self._looks = session.since, 0
            self._look_again.set()
        if (self._reader is None or self._reader.done()) and (self._waiting() or self._pane_only_prompts()):
            self._looks = 0
            self._reader = self._port.spawn(self._read())
        super().check()

    def expect_dialog(self) -> None:
        """Another dialog may be about to come up."""
        self._looks = 0
        self._look_again.set()
        self.check()

    def call_ended(self) -> None:
        """A teammate's tool call has ended, so the dialog in front may be the next in the queue."""
        if self._waiting():
            self.expect_dialog()

    def close(self) -> None:
        if self._reader:
            self._reader.cancel()
        super().close()

    def ask(self, asker: ClaudeObserver, id: str, call: Call) -> None:
        if self._port.logged(PRESSED.of(ascii(id))):
            return
        answerable = bool(self._feed.agent.pane) and dialog.one_key_answers(call)
        asked = asker.feed.ask(replace(call.decision(), ref=CALL + id, answerable=answerable))
        if asked.open and answerable and not asked.answerable:
            self._port.put(replace(asked, answerable=True))
        self.show(None)
        asker.report()

    async def press(self, asker: ClaudeObserver, decision: Decision, answer: Answer) -> None:
        """Presses once, only on the dialog of this very call, and returns on seeing that it worked."""
        id = (decision.ref or "").removeprefix(CALL)
        async with self._pressing:
            shown, call = await self._await_front(asker, id)
            key = shown.key_for(call, answer)
            if not self._port.once(PRESSED.of(ascii(id))):
                raise Refused(f"A key was pressed for this already. {_PANE}")

            def press_if_unchanged(pane: tmux.Pane) -> None:
                if _dialog_in(pane) != shown:
                    raise NotNow("its dialog has changed")
                tmux.paste(pane, key)

            try:
                await self._observer.delivery.in_pane(press_if_unchanged)
                await self._await_effect(id)
            except NotNow as why:
                if still_open := self._port.room.decisions.get(decision.id):
                    self._port.put(replace(still_open, answerable=False))
                raise Refused(f"This may not be answered: {why}. {_PANE}") from None
        if answer.reason:  # one key is all that may go to a dialog
            self._port.tell(decision.agent, f"The user denied {decision.summary}, and said: {answer.reason}")
        asyncio.get_running_loop().call_later(0.05, asker.report)
        self.expect_dialog()

    async def _await_front(self, asker: ClaudeObserver, id: str) -> tuple[Dialog, Call]:
        deadline = time.monotonic() + OPEN_SECONDS
        while time.monotonic() < deadline:
            shown = await self._look()
            found = await self._identify(shown)
            if shown and found and (found.asker, found.id) == (asker, id):
                deaf = self._front_since + DEAF_SECONDS - time.monotonic()
                if deaf <= 0:
                    return shown, found.call
                await asyncio.sleep(deaf)
                deadline += deaf
            else:
                await asyncio.sleep(0.1)
        where = f"The pane of {self._feed.agent.name}"
        if shown:
            raise Refused(
                f"{where} shows another prompt, so nothing was pressed. Answer that first, or open the pane"
            )
        raise Refused(f"{where} does not show this prompt whole, so nothing was pressed. {_PANE}")

    async def _await_effect(self, id: str) -> None:
        deadline = time.monotonic() + CONFIRM_SECONDS
        while found := await self._identify(await self._look()):
            if found.id != id:
                break
            if time.monotonic() > deadline:
                raise NotNow("its dialog stayed open after the key")
            await asyncio.sleep(0.05)
        self._front = None  # the next dialog may look the same

    async def _read(self) -> None:
        while self._waiting() or self._pane_only_prompts():
            wait = FIRST_LOOKS[self._looks] if self._looks < len(FIRST_LOOKS) else LOOK_SECONDS
            self._look_again.clear()
            try:
                await asyncio.wait_for(self._look_again.wait(), wait)
            except TimeoutError:
                if not self._waiting():
                    self._front = None
                    self._withdraw_answered()
                if self._waiting() and await self._ask_front():
                    self._looks = len(FIRST_LOOKS)
                else:
                    self._looks += 1
                super().check()

    async def _ask_front(self) -> bool:
        """Puts the prompt that the pane shows in the queue. Returns whether it is there."""
        observer = self._observer
        if self._hooked() and len(self._askers()) == 1:
            return True
        found = await self._identify(await self._look())
        calls = {} if found else await _open_calls(observer)
        is_plan = [call.name for call in calls.values()] == [PLAN]
        without_pane = len(calls) == 1 and not self._feed.agent.pane and not self._pane_only_prompts()
        if is_plan or without_pane:  # it cannot be answered from here, but the call says what is asked
            found = _Asked(observer, *calls.popitem())
        if found is None or not self._waiting() or self._pressing.locked():
            return False
        asker, id, call = found
        if asker not in self._askers().values() or asker.feed.agent.is_supervised:
            return False  # it has gone meanwhile, or its hook will ask
        self.ask(asker, id, call)
        return not self._port.logged(PRESSED.of(ascii(id)))

    async def _identify(self, shown: Dialog | None) -> _Asked | None:
        """Who asks, and about which call. Only one agent's call may fit."""
        found = []
        for name, asker in self._askers().items():
            if shown and shown.may_be_from(name):
                calls = await _open_calls(asker)
                if id := dialog.match(shown, calls):
                    found.append(_Asked(asker, id, calls[id]))
        return found[0] if len(found) == 1 else None

    def _withdraw_answered(self) -> None:
        """A teammate's transcript may show the answer only when its tool has finished."""
        session = self._observer.session
        for asker, decision in self._pane_only_prompts():
            if session and decision.time < session.since < time.time() - LOOK_SECONDS:
                asker.feed.withdraw(decision.id)
                asker.report()

    async def _look(self) -> Dialog | None:
        try:
            shown = await self._observer.delivery.in_pane(_dialog_in)
        except NotNow:
            shown = None
        if shown != self._front:
            self._front, self._front_since = shown, time.monotonic()
        return shown

    def _explained(self) -> bool:
        return self._looks < len(FIRST_LOOKS) or super()._explained()

    def _waiting(self) -> bool:
        return self._observer.session is not None and self._observer.session.status == "waiting"

    def _hooked(self) -> bool:
        return any(map(self._observer.prompts.holds, self._observer.prompts.open()))

    def _askers(self) -> dict[str | None, ClaudeObserver]:
        askers: dict[str | None, ClaudeObserver] = {None: self._observer}
        for agent in self._port.room.children(self._feed.agent.key):
            driver = self._port.driver(agent.key)
            if agent.role == "teammate" and isinstance(driver, ClaudeObserver):
                askers[agent.name] = driver
        return askers

    def _pane_only_prompts(self) -> list[tuple[ClaudeObserver, Decision]]:
        """The teammates' prompts that only this pane can answer."""
        if not self._port.room.decisions:
            return []
        teammates = (asker for name, asker in self._askers().items() if name)
        return [(t, asked) for t in teammates for asked in t.prompts.open() if not t.prompts.holds(asked)]


def _dialog_in(pane: tmux.Pane) -> Dialog | None:
    return dialog.parse(tmux.capture(pane))


async def _open_calls(asker: ClaudeObserver) -> dict[str, Call]:
    return await asyncio.to_thread(_unanswered, asker.transcript.path) if asker.transcript else {}


def _unanswered(path: Path) -> dict[str, Call]:
    """The calls of a transcript's last reply that have neither begun nor ended, by id, in order."""
    source, calls, reply = Transcript(path), dict[str, Call](), ""
    source.skip_to_recent(40)
    for row in source.read():
        if row.type == "assistant" and row.message and row.message.id != reply:
            calls, reply = {}, row.message.id
        calls |= {block.id: Call(block.name, block.input) for block in row.blocks("tool_use")}
        for id in (row.tool_use_id, *(block.tool_use_id for block in row.blocks("tool_result"))):
            calls.pop(id, None)
    return calls
