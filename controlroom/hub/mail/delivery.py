"""Handing mail to drivers, and following it until there is a receipt."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from controlroom.drivers.base import Driver, NotNow
from controlroom.errors import Refused
from controlroom.hub.driver_table import DriverTable
from controlroom.hub.mail.user_questions import UserQuestions
from controlroom.hub.scheduler import Scheduler
from controlroom.hub.storage.store import Store
from controlroom.model.mail import Parcel, is_users, parcel_of
from controlroom.model.records import USER, Message
from controlroom.model.states import MessageState
from controlroom.model.summary import counted
from controlroom.rules import routing

RETRY_SECONDS = 0.4
RECEIPT_SECONDS = 10
ATTEMPTS = 3


@dataclass
class MailDelivery:
    store: Store
    scheduler: Scheduler
    drivers: DriverTable
    questions: UserQuestions
    _started_at: float = field(default_factory=time.time, init=False)  # of this hub
    _busy: set[str] = field(default_factory=set, init=False)  # agents whose driver is being asked
    # By agent, and by whether the mail is the user's.
    _paused: dict[tuple[str, bool], asyncio.TimerHandle] = field(default_factory=dict, init=False)

    def deliver(self, agent: str, batches: Iterable[list[Message]]) -> None:
        """Tries the first of these batches whose channel is not known to be shut."""
        driver = self.drivers.get(agent)
        batch = next((b for b in batches if (agent, is_users(b[0])) not in self._paused), None)
        if driver and batch and agent not in self._busy:
            with self.store.atomic():
                batch = self._attempt(batch)
            self._busy.add(agent)
            self.scheduler.spawn(self._hand_over(agent, driver, batch))

    def retry_now(self, agent: str) -> None:
        for users in (True, False):
            if timer := self._paused.pop((agent, users), None):
                timer.cancel()
                self.scheduler.wake()

    async def _hand_over(self, agent: str, driver: Driver, batch: list[Message]) -> None:
        # Since the attempt was journalled, some of it may have been fetched or handed back.
        at = batch[0].attempted_at
        batch = [m for m in self._unread(agent, [m.id for m in batch]) if m.attempted_at == at]
        try:
            if batch:
                parcel = parcel_of(batch)
                await driver.deliver(parcel)
        except NotNow as reason:
            for message in self._unread(agent, parcel.ids):
                self._put_back(message, str(reason), attempts=message.attempts - 1)
            timer = asyncio.get_running_loop().call_later(RETRY_SECONDS, self.retry_now, agent)
            self._paused[agent, parcel.from_user] = timer
        except Refused as error:
            self.receipt(agent, parcel.ids, "failed", str(error))
        finally:
            self._busy.discard(agent)
            self.scheduler.wake()

    def take_held(self, agent: str) -> Parcel | None:
        waiting = [m for m in self._mail(agent) if m.state == "held"]
        if not (held := routing.one_batch(waiting)):
            return None
        self._attempt(held)
        parcel = parcel_of(held)
        if rest := len(waiting) - len(held):
            more = f"[controlroom] {counted(rest, 'more message')} did not fit here. Use read_messages."
            return replace(parcel, text=f"{parcel.text}\n\n{more}")
        return parcel

    def in_flight(self, agent: str) -> list[Parcel]:
        batches: dict[float, list[Message]] = {}
        for message in self._mail(agent):
            if message.attempted_at is not None:
                batches.setdefault(message.attempted_at, []).append(message)
        return [parcel_of(batch) for batch in batches.values()]

    def receipt(
        self, agent: str, ids: Iterable[str], state: MessageState, why: str = "", *, to_fetch: bool = False
    ) -> None:
        for message in self._unread(agent, ids):
            if state == "queued":
                self._put_back(message, why)
            elif state == "read":
                self.store.update(
                    message, state=state, why="", to_fetch=False, attempted_at=None, read_at=time.time()
                )
                if message.kind == "text":
                    self.questions.was_read(message)
            else:
                self.store.update(message, state=state, why=why, to_fetch=to_fetch)

    def requeue(self, agent: str) -> None:
        """Mail that an agent had not read when it stopped goes out again."""
        for message in self._mail(agent):
            if message.attempted_at is not None or message.state == "delivered":
                self._put_back(message, "", attempts=0)

    def chase(self, now: float) -> None:
        """Looks into deliveries that have had no receipt."""
        room = self.store.room
        overdue = {
            m.to
            for m in room.messages.values()
            if m.state == "queued" and m.attempted_at is not None and self._overdue(m.attempted_at, now)
        }
        for agent in overdue - self._busy:
            if driver := self.drivers.get(agent):
                self._busy.add(agent)
                self.scheduler.spawn(self._look_for(agent, driver, now))

    def _overdue(self, attempted_at: float, now: float) -> bool:
        wait = 2 if attempted_at < self._started_at else RECEIPT_SECONDS
        return self.store.room.age(max(attempted_at, self._started_at), now) > wait

    async def _look_for(self, agent: str, driver: Driver, now: float) -> None:
        try:
            for parcel in self.in_flight(agent):
                attempted_at = next((m.attempted_at for m in self._unread(agent, parcel.ids)), None)
                if attempted_at is None or not self._overdue(attempted_at, now):
                    continue
                found = await driver.recorded(parcel)
                for message in self._unread(agent, parcel.ids):
                    if message.state != "queued":
                        continue
                    if found:
                        self.receipt(agent, [message.id], "delivered")
                    elif attempted_at < self._started_at:
                        self._put_back(message, "", attempts=0)
                    elif parcel.from_user or message.attempts >= ATTEMPTS:  # typing is never repeated
                        self.receipt(agent, [message.id], "failed", "it never reached the agent")
                    else:
                        self._put_back(message, "there was no receipt, so it is being sent again")
        except NotNow:
            pass
        finally:
            self._busy.discard(agent)

    def _attempt(self, batch: list[Message]) -> list[Message]:
        now, update = time.time(), self.store.update
        return [update(m, state="queued", attempted_at=now, attempts=m.attempts + 1) for m in batch]

    def _put_back(self, message: Message, why: str, attempts: int | None = None) -> None:
        state = routing.resting_state(self.store.room.agents[message.to], message.sender, message.kind)
        why = why if state == "queued" else ""
        self.store.update(
            message,
            state=state,
            why=why,
            to_fetch=False,
            attempted_at=None,
            attempts=message.attempts if attempts is None else attempts,
        )

    def _mail(self, agent: str) -> list[Message]:
        return [m for m in self.store.room.messages.values() if m.to == agent and m.unread]

    def _unread(self, agent: str, ids: Iterable[str]) -> list[Message]:
        found = (self.store.room.messages.get(id) for id in ids)
        return [m for m in found if m and m.to == agent and m.unread]

    def take_mail(self, agent: str) -> list[Message]:
        """Marks as read, and returns, the mail that is not on its way by another channel."""
        fetches_all, driver = "deliver" not in self.store.room.agents[agent].can, self.drivers.get(agent)
        mail = [m for m in self.store.room.messages.values() if m.to == agent and m.unread]
        mail = [m for m in mail if fetches_all or not (m.sender == USER or (driver and driver.carries(m.id)))]
        self.receipt(agent, [m.id for m in mail], "read")
        return mail
