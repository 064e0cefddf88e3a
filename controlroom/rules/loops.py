"""Two agents that keep answering each other and do nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass

from controlroom.model.records import USER, Entry, Message, Record, name_of
from controlroom.model.room import Room
from controlroom.rules.alerts import Concern, fix
from controlroom.rules.clock import Clock

TURNS = 12  # messages, each the other way from the one before
_TALK = ("send_message", "read_messages", "SendMessage", "ToolSearch", "list_agents", "list_tasks")


@dataclass(slots=True)
class _Rally:
    turns: int
    last: Message


class Rallies:
    """Counts exchanges as they happen, since the room forgets a message once it is read."""

    def __init__(self) -> None:
        self._pairs: dict[tuple[str, ...], _Rally] = {}

    def see(self, room: Room, record: Record) -> None:
        if isinstance(record, Entry):
            if record.kind == "ran" and not record.text.startswith(_TALK):
                self._end(record.agent, record.time)
        elif not isinstance(record, Message) or record.protocol or record.kind == "fyi":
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
