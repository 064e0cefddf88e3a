"""Dialogs that no hook reports: those at start-up, pickers, and every prompt of a process without hooks."""

import asyncio
import hashlib
import time
from typing import Protocol

from controlroom.drivers.claude.delivery import Delivery
from controlroom.drivers.claude.prompts import Prompts
from controlroom.drivers.claude.registry import Session
from controlroom.drivers.ports import Feed
from controlroom.model.records import Decision
from controlroom.model.text import one_line
from controlroom.model.usage import limit_on

SETTLE_SECONDS = 0.25  # a hook, the registry and the pane do not change at the same instant
DRAW_SECONDS = 2  # that a busy machine may take to draw a dialog
_REF = "dialog:"


class Observer(Protocol):
    """What `Dialogs` uses of the driver that follows a process."""

    feed: Feed
    session: Session | None
    prompts: Prompts
    delivery: Delivery

    def refresh(self) -> None: ...

    def report(self) -> None: ...


class Dialogs:
    """While something waits on the user, keeps the queue true to what the pane shows."""

    def __init__(self, observer: Observer) -> None:
        self._observer, self._feed = observer, observer.feed
        self._task: asyncio.Task[None] | None = None
        self._limit_dialog_since: float | None = None

    @property
    def at_limit_dialog(self) -> bool:
        """Whether it waits at the dialog of a usage limit, which the room sees to without the user."""
        session = self._observer.session
        return (
            session is not None and session.status == "waiting" and session.since == self._limit_dialog_since
        )

    def check(self) -> None:
        if (self._task is None or self._task.done()) and self._unsettled():
            self._task = self._feed.port.spawn(self._follow())

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    def show(self, text: str | None) -> None:
        """Makes this the one dialog in the queue; None takes it out."""
        title = one_line((text or "").strip().partition("\n")[0])
        ref = _REF + hashlib.sha256(title.encode()).hexdigest()[:12] if text else None
        for decision in self._open():
            if decision.ref != ref:
                self._feed.withdraw(decision.id)
        if text:
            self._feed.ask(Decision(kind="dialog", summary=title, details=text, answerable=False, ref=ref))

    def _open(self) -> list[Decision]:
        return [each for each in self._feed.prompts() if (each.ref or "").startswith(_REF)]

    def _unsettled(self) -> bool:
        """Whether the registry and the queue disagree about a dialog being open."""
        session = self._observer.session
        if session is None or session.status is None:
            return False
        if session.status == "waiting":
            return not self._explained() or (bool(self._open()) and self._has_other_prompt())
        return bool(self._open()) or any(each.time < session.since for each in self._observer.prompts.shown())

    def _has_other_prompt(self) -> bool:
        """Whether the queue has a tool call's prompt, which says more than the text of its dialog."""
        return len(self._feed.prompts()) > len(self._open())

    def _explained(self) -> bool:
        """Whether the queue has something that the pane may be showing, of this agent or one below it."""
        room, key = self._feed.port.room, self._feed.agent.key
        mine = {key, *(each.key for each in room.children(key) if each.role == "teammate")}
        queued = any(each.agent in mine and each.kind != "choice" for each in room.decisions.values())
        return queued or self.at_limit_dialog

    def _may_wait_at_dialog(self) -> bool:
        """Only a restart gets past that dialog with no key pressed, and only our own agents are restarted."""
        agent = self._feed.agent
        at_limit = agent.error in ("usage_limit", "rate_limit") or limit_on(self._feed.port.room, agent)
        return agent.is_supervised and bool(at_limit)

    async def _follow(self) -> None:
        observer = self._observer
        while self._unsettled():
            before = observer.session
            if before and before.status != "waiting":
                self.show(None)
                observer.report()
            await asyncio.sleep(SETTLE_SECONDS)
            observer.refresh()
            session = observer.session
            if session is None or session != before:
                continue
            if session.status != "waiting":
                observer.prompts.no_dialog_since(session.since)
            elif self._has_other_prompt():
                self.show(None)
            elif not self._explained():
                # It may be one that has just been answered, or whose hook is still on its way.
                if time.time() - observer.prompts.last_change_at < DRAW_SECONDS:
                    continue
                screen = await observer.delivery.look()
                if not screen.dialog and self._feed.agent.pane and time.time() - session.since < DRAW_SECONDS:
                    continue
                if screen.asks_about_limit and self._may_wait_at_dialog():
                    self._limit_dialog_since = session.since
                elif observer.session == session and not self._explained():
                    self.show(screen.dialog or f"Waiting in its pane: {session.waiting_for}")
            observer.report()
