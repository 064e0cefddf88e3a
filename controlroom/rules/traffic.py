"""What shows only as mail goes by, since the room forgets a message once it is read or has failed."""

from collections.abc import Iterator
from dataclasses import dataclass

from controlroom.model.records import USER, Entry, Message, Record, name_of
from controlroom.model.room import Room
from controlroom.model.text import one_line
from controlroom.rules.alerts import Concern, fix
from controlroom.rules.clock import Clock

TURNS = 12  # messages, each the other way from the one before
LOST, LOSSES_SHOWN = "mail_failed", 20


@dataclass(slots=True)
class _Rally:
    turns: int
    last: Message


class Rallies:
    """Two agents that keep answering each other and do nothing else."""

    def __init__(self) -> None:
        self._pairs: dict[tuple[str, ...], _Rally] = {}

    def see(self, room: Room, record: Record) -> None:
        if isinstance(record, Entry):
            if record.kind == "ran" and not record.talk:
                self._end(record.agent, record.time)
        elif not isinstance(record, Message) or record.protocol or record.kind == "fyi" or record.to == USER:
            pass
        elif record.sender == USER or record.kind == "task":
            self._end(record.to, record.time)
        elif record.sender in room.agents:
            pair = tuple(sorted((record.sender, record.to)))
            rally = self._pairs.setdefault(pair, _Rally(1, record))
            if (gap := record.time - rally.last.time) > 0:
                lapsed = gap > 2 * room.info.alert_after
                rally.turns = 1 if lapsed else rally.turns + (record.sender != rally.last.sender)
                rally.last = record

    def concerns(self, room: Room, clock: Clock) -> Iterator[Concern]:
        for pair, rally in list(self._pairs.items()):
            if room.age(rally.last.time, clock.now) > 2 * clock.patience:
                del self._pairs[pair]
            elif rally.turns >= TURNS and not clock.past(rally.last.time, clock.patience):
                one, other = map(name_of, pair)
                text = f"{one} and {other} keep answering each other, and do nothing else. Tell one to stop"
                words = f"You and {other} are going in circles. Send it nothing more, and end your turn."
                stop = fix(f"Tell {one} to stop", "say", to=pair[0], text=words)
                yield Concern("message_loop", 0, text, pair[0], about=pair[1], fixes=[stop])

    def _end(self, agent: str, at: float) -> None:
        for pair in [p for p, rally in self._pairs.items() if agent in p and at >= rally.last.time]:
            del self._pairs[pair]


class Losses:
    """Mail that was given up on. Its sender believes that it went, so only the user can notice."""

    def __init__(self, room: Room) -> None:
        self._lost: dict[str, Concern] = {
            a.about: Concern(a.code, 0, a.message, a.agent, about=a.about, fixes=a.fixes)
            for a in room.alerts.values()
            if a.code == LOST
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
            again = fix("Send it again", "resend", id=record.id)
            self._lost[record.id] = Concern(LOST, 0, text, record.to, about=record.id, fixes=[again])

    def concerns(self, room: Room, clock: Clock) -> list[Concern]:
        dismissed = {a.about for a in room.alerts.values() if a.code == LOST and a.dismissed}
        self._lost = {
            id: it for id, it in self._lost.items() if id not in dismissed and it.agent in room.agents
        }
        return list(self._lost.values())[:LOSSES_SHOWN]
