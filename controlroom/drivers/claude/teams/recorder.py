"""Making one record of each native message, however many of its three traces are seen, in any order.

An inbox entry and the sender's transcript share the message's id. The recipient's transcript has none, so
among messages with the same sender, recipient and text, the nth that was received is the nth that was sent.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from controlroom.drivers.claude.teams.files import file_name
from controlroom.drivers.claude.teams.notes import PLACE_OF_TRACE, PLACE_TAKEN
from controlroom.drivers.claude.teams.protocol import Content
from controlroom.drivers.ports import Port
from controlroom.model.notes import Note
from controlroom.model.records import Message
from controlroom.model.states import MessageState
from controlroom.model.text import one_line


@dataclass(frozen=True, slots=True, kw_only=True)
class Trace:
    """One sighting of a message: in an inbox, or in its sender's or its recipient's transcript."""

    token: str  # the same each time that this trace is read
    sender: str
    to: str
    content: Content
    summary: str = ""
    at: float


class MessageRecorder:
    def __init__(self, port: Port, team: str, key_of: Callable[[str], str]) -> None:
        self._port, self._team, self._key_of = port, team, key_of

    def sent(self, trace: Trace, state: MessageState, why: str = "") -> str:
        """Takes in an inbox entry or a sender's record, and returns the message's id."""
        id, first = self._id_of(trace, "sent")
        known = self._port.get("message", id)
        if not isinstance(known, Message):
            self._port.put(self._message(id, trace, state, why))
        elif first:  # only its receipt was known, which is later and may be reworded
            self._port.put(replace(self._message(id, trace, "read", ""), read_at=known.read_at))
        elif state != "delivered":
            self.mark(id, state, why)
        return id

    def received(self, trace: Trace) -> None:
        id, _ = self._id_of(trace, "received")
        known = self._port.get("message", id)
        if not isinstance(known, Message):
            known = self._message(id, replace(trace, at=trace.content.at or trace.at), "queued", "")
        if known.read_at is None:
            self._port.put(replace(known, state="read", why="", read_at=trace.at))

    def mark(self, id: str, state: MessageState, why: str = "") -> None:
        """Changes the state of a message that has not been read."""
        known = self._port.get("message", id)
        if isinstance(known, Message) and known.state != "read" and (known.state, known.why) != (state, why):
            self._port.put(replace(known, state=state, why=why))

    def _id_of(self, trace: Trace, side: Literal["sent", "received"]) -> tuple[str, bool]:
        """The id of a trace's message, and whether this side of it is new."""
        series = f"{self._team}:{trace.content.digest(trace.sender, file_name(trace.to))}"

        def taken(place: int) -> Note[str]:
            return PLACE_TAKEN.of(f"{series}:{side}#{place}")

        def is_free(place: int) -> bool:
            return not self._port.logged(taken(place))

        # Most texts are sent once, and cost one row.
        if self._port.once(taken(0), trace.token):
            return f"{series}:0", True
        if self._port.logged(taken(0)) == [trace.token]:
            return f"{series}:0", False
        place_of_trace = PLACE_OF_TRACE.of(f"{series}:{side}:{trace.token!a}")
        if known := self._port.logged(place_of_trace):
            return f"{series}:{known[0]}", False
        # Places are taken in order, so the first free one can be found by bisection.
        bound = 1
        while not is_free(bound):
            bound = bound * 2 + 1
        place = bisect_left(range(bound), True, key=is_free)
        self._port.once(taken(place))
        self._port.once(place_of_trace, place)
        return f"{series}:{place}", True

    def _message(self, id: str, trace: Trace, state: MessageState, why: str) -> Message:
        content = trace.content
        line = content.line
        return Message(
            id=id,
            team=self._team,
            time=trace.at,
            sender=self._key_of(trace.sender),
            to=self._key_of(trace.to),
            kind=content.kind,
            summary=line or one_line(trace.summary or content.text, 200),
            text=content.text,
            state=state,
            why=why,
            protocol=line is not None and not content.is_bad_news,
        )
