"""An agent's turns. Hooks report them first and the transcript reports them again; each counts once."""

from dataclasses import asdict, dataclass
from typing import cast

from controlroom.drivers.claude.notes import SavedTurn
from controlroom.drivers.claude.speech import Speech
from controlroom.drivers.claude.usage import failure_of
from controlroom.drivers.ports import Feed

KEPT = 8


@dataclass(slots=True)
class Turn:
    id: str
    for_user: bool
    started_at: float
    evidence: str
    ended_at: float | None = None
    error: str | None = None
    pasted: bool = False  # we pasted its prompt
    last_words: str = ""  # so far, by the transcript
    stopped_at: float = 0.0  # when its Stop hooks ran, of which one of the user's may make it go on
    parting: str = ""  # its last words, by that hook
    sent_back: bool = False  # one of the Stop hooks that are running has made it go on
    written: bool = False  # the transcript has its end


class Turns:
    def __init__(self, feed: Feed, speech: Speech, saved: list[SavedTurn]) -> None:
        self._feed, self._speech = feed, speech
        self._turns = [Turn(**each) for each in saved]

    def saved(self) -> list[SavedTurn]:
        return [cast(SavedTurn, asdict(each)) for each in self._turns]

    @property
    def latest(self) -> Turn | None:
        return self._turns[-1] if self._turns else None

    def find(self, id: str | None) -> Turn | None:
        return next((each for each in reversed(self._turns) if each.id == id), None)

    def unwritten(self, id: str) -> Turn | None:
        """The first turn of that id which the transcript has yet to end."""
        return next((each for each in self._turns if each.id == id and not each.written), None)

    def start(self, id: str, *, for_user: bool, at: float, evidence: str, past: bool = False) -> Turn:
        """`past` marks history, of which the room is not told."""
        turn = Turn(id, for_user, at, evidence)
        # A hub that comes back can hear a hook of a later turn before it has read about this one.
        self._turns = sorted([*self._turns[-KEPT:], turn], key=lambda each: each.started_at)
        if not past:
            self._feed.turn_started(for_user=for_user)
        return turn

    def confirm_stop(self, evidence: str) -> None:
        """The CLI has moved on, so the Stop hook that it last ran was the end of that turn."""
        if (turn := self.latest) and turn.stopped_at:
            self.end(turn, turn.parting, at=turn.stopped_at, evidence=evidence)

    def end(
        self,
        turn: Turn,
        words: str = "",
        *,
        at: float,
        evidence: str,
        error: str | None = None,
        interrupted: bool = False,
        past: bool = False,
    ) -> None:
        turn.parting = ""  # or it would be journalled again with every step of the next turns
        if turn.ended_at is not None:
            return
        turn.ended_at, turn.evidence, turn.error = at, evidence, error
        if turn is self.latest:
            self._speech.fall_silent(for_user=turn.for_user)
        if not past:
            self._feed.update(interrupted=interrupted)
            self._feed.turn_ended(words, error=failure_of(error) if error else None)
