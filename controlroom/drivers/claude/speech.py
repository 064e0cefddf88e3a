"""An agent's prose, which arrives twice: line by line through hooks, then whole in the transcript.

The two share no id, so they are paired by their text, and each message becomes one entry.
"""

from dataclasses import dataclass, field

from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.notes import SavedProse
from controlroom.drivers.ports import Feed
from controlroom.model.records import Entry

KEPT = 12
_PROBE = 40


def squash(text: str) -> str:
    return "".join(text.split())


@dataclass(slots=True)
class _Message:
    entry: str
    turn: str
    text: str = ""
    shown_as: str | None = None  # its id in hooks
    written_as: str | None = None  # its id in the transcript
    probe: str = ""  # the start of what the hooks showed
    streaming: bool = False


@dataclass(slots=True)
class _Order:
    next: int  # the index of the line that is due
    early: dict[int, Event] = field(default_factory=dict)


def _saved(message: _Message) -> SavedProse:
    """This is saved after every line, so it leaves out the text that the entry has."""
    return {
        "entry": message.entry,
        "turn": message.turn,
        "ending": message.text[len(message.text.rstrip()) :],
        "shown_as": message.shown_as,
        "written_as": message.written_as,
        "probe": message.probe,
        "streaming": message.streaming,
    }


class Speech:
    def __init__(self, feed: Feed, saved: list[SavedProse]) -> None:
        self._feed = feed
        self._order: dict[str, _Order] = {}  # by a message's id in hooks
        self._messages = [self._restored(each) for each in saved]

    def saved(self) -> list[SavedProse]:
        """What the next hub needs to pair the messages that are under way."""
        return [_saved(each) for each in self._messages if not each.written_as]

    def shown(self, event: Event, *, turn: str, for_user: bool, in_turn: bool) -> None:
        """Each hook is a process of its own, so a line may come before the one that it follows."""
        id = event.message_id
        if id not in self._order:
            self._order = dict(list(self._order.items())[-KEPT:])
            # An earlier hub may have heard the start of it, and some lines may have reached no hub.
            begun = any(each.shown_as == id for each in self._messages)
            self._order[id] = _Order(event.index if begun else 0)
        order = self._order[id]
        order.early[event.index] = event
        while line := order.early.pop(order.next, None):
            order.next += 1
            self._add_line(id, line.delta, turn=turn, for_user=for_user, streaming=in_turn and not line.final)

    def _add_line(self, id: str, delta: str, *, turn: str, for_user: bool, streaming: bool) -> None:
        message = next((each for each in self._messages if each.shown_as == id), None)
        if message is None:
            if not (probe := squash(delta)[:_PROBE]):
                return
            early = (
                m for m in self._messages if m.turn == turn and not m.shown_as and probe in squash(m.text)
            )
            message = next(early, None) or self._add(id, turn)
            message.shown_as, message.probe = id, probe
        if not message.written_as:
            message.text += delta
            message.streaming = streaming
            self._feed.said(message.entry, message.text.rstrip(), streaming=streaming, for_user=for_user)

    def written(self, id: str, block: str, *, turn: str, for_user: bool, at: float | None) -> None:
        if not (text := squash(block)):
            return
        message = next((each for each in self._messages if each.written_as == id), None)
        if message is None:
            waiting = (m for m in self._messages if m.turn == turn and not m.written_as)
            paired = (m for m in waiting if m.probe in text or m.probe.startswith(text))
            message = next(paired, None) or self._add(id, turn)
            message.written_as, message.text, message.streaming = id, "", False
        message.text = f"{message.text}\n\n{block.strip()}".lstrip()
        self._feed.said(message.entry, message.text, for_user=for_user, at=at)

    def fall_silent(self, *, for_user: bool) -> None:
        """Nothing more is coming, as after an interrupt."""
        for message in self._messages:
            if message.streaming:
                message.streaming = False
                self._feed.said(message.entry, message.text.rstrip(), for_user=for_user)

    def _restored(self, saved: SavedProse) -> _Message:
        entry = self._feed.port.get("entry", f"{self._feed.agent.key}:{saved['entry']}")
        shown = entry.text if isinstance(entry, Entry) else ""
        return _Message(
            entry=saved["entry"],
            turn=saved["turn"],
            text=saved.get("text", shown + saved.get("ending", "")),
            shown_as=saved["shown_as"],
            written_as=saved["written_as"],
            probe=saved["probe"],
            streaming=saved["streaming"],
        )

    def _add(self, id: str, turn: str) -> _Message:
        self._messages = [*self._messages[-KEPT:], _Message(id, turn)]
        return self._messages[-1]
