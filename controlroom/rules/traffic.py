"""Alerts about mail that need a memory, since the room forgets a message once it is read or has failed."""

from collections.abc import Iterator
from dataclasses import dataclass

from controlroom.api.fixes import fix
from controlroom.api.mail import Resend, Say
from controlroom.model.records import USER, Entry, Message, Record, name_of
from controlroom.model.room import Room
from controlroom.model.text import one_line
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock
from controlroom.rules.supervision import lead_to_wake

TURNS = 12  # messages back and forth that make a loop
LOOP = "message_loop"
MAIL_FAILED = "mail_failed"
FAILURES_SHOWN = 20


@dataclass(slots=True)
class _Exchange:
    turns: int
    last: Message


class MessageLoops:
    """Two agents that keep answering each other and do nothing else."""

    def __init__(self) -> None:
        self._pairs: dict[tuple[str, ...], _Exchange] = {}

    def see(self, room: Room, record: Record) -> None:
        if isinstance(record, Entry):
            if record.kind == "ran" and not record.talk:
                self._end(record.agent, record.time)
        elif isinstance(record, Message):
            self._see_message(room, record)

    def _see_message(self, room: Room, message: Message) -> None:
        if message.protocol or message.kind == "fyi" or message.to == USER:
            return
        if message.sender == USER or message.kind == "task":
            self._end(message.to, message.time)
        elif message.sender in room.agents:
            pair = tuple(sorted((message.sender, message.to)))
            exchange = self._pairs.setdefault(pair, _Exchange(1, message))
            gap = message.time - exchange.last.time
            if gap <= 0:  # a change to a message that is already counted
                return
            if gap > 2 * room.info.alert_after:
                exchange.turns = 1
            elif message.sender != exchange.last.sender:
                exchange.turns += 1
            exchange.last = message

    def causes(self, room: Room, clock: Clock) -> Iterator[AlertCause]:
        for pair, exchange in list(self._pairs.items()):
            if room.age(exchange.last.time, clock.now) > 2 * clock.patience:
                del self._pairs[pair]
            elif exchange.turns >= TURNS:
                lower, upper = sorted(pair, key=lambda key: -len(room.chain(key)))
                raised = any(a.subject == (LOOP, lower, None, upper) for a in room.alerts.values())
                # A loop that the lead has ended must be seen to be over before the user would be told.
                with_lead = not raised and lower in room.agents and lead_to_wake(room, room.agents[lower])
                if not clock.past(exchange.last.time, clock.patience / 2 if with_lead else clock.patience):
                    yield _loop(lower, upper)

    def _end(self, agent: str, at: float) -> None:
        for pair in [p for p, exchange in self._pairs.items() if agent in p and at >= exchange.last.time]:
            del self._pairs[pair]


def _loop(lower: str, upper: str) -> AlertCause:
    one, other = name_of(lower), name_of(upper)
    what = f"{one} and {other} keep answering each other, and do nothing else"
    words = f"You and {other} are going in circles. Send it nothing more, and end your turn."
    stop = fix(f"Tell {one} to stop", Say(to=lower, text=words))
    advice = f"{what}. If you are one of them, send nothing more. Otherwise settle it, and tell {one}."
    text = f"{what}. Tell one to stop"
    return AlertCause(
        LOOP, 0, text, lower, about=upper, fixes=[stop], trouble="message_loop", for_lead=advice
    )


class FailedMail:
    """Mail that was given up on. Its sender believes that it went, so only the user can notice."""

    def __init__(self, room: Room) -> None:
        self._lost: dict[str, AlertCause] = {
            a.about: AlertCause(a.code, 0, a.message, a.agent, about=a.about, fixes=a.fixes)
            for a in room.alerts.values()
            if a.code == MAIL_FAILED
        }

    def see(self, record: Record) -> None:
        if not isinstance(record, Message) or not record.routed or record.sender == USER:
            return
        self._lost.pop(record.id, None)
        if record.state == "failed" and record.attempts:
            text = (
                f"A message from {name_of(record.sender)} to {name_of(record.to)} "
                f"({one_line(record.summary, 60)}) was not delivered: {record.why}. Send it again"
            )
            again = fix("Send it again", Resend(id=record.id))
            self._lost[record.id] = AlertCause(
                MAIL_FAILED, 0, text, record.to, about=record.id, fixes=[again]
            )

    def causes(self, room: Room, clock: Clock) -> list[AlertCause]:
        dismissed = {a.about for a in room.alerts.values() if a.code == MAIL_FAILED and a.dismissed}
        self._lost = {
            id: cause
            for id, cause in self._lost.items()
            if id not in dismissed and cause.agent in room.agents
        }
        return list(self._lost.values())[:FAILURES_SHOWN]
