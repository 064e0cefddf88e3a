"""Everything that waits on the user, with what blocks most on top."""

from collections.abc import Callable

from controlroom.api.screen import History, PackedRecord
from controlroom.model.grants import identical
from controlroom.model.records import Decision, Record
from controlroom.ui import words
from controlroom.ui.dialogs.answers import Answers, suggested
from controlroom.ui.panels.base import Panel
from controlroom.ui.panels.cards import Card, draw_card
from controlroom.ui.review.opening import Reviews
from controlroom.ui.room.requests import HubRequests
from controlroom.ui.room.state import RoomState, unpacked
from controlroom.ui.toolkit.dialog import DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, Span
from controlroom.ui.toolkit.picker import Choice, Picker
lazy from controlroom.ui.dialogs.decision import DecisionDialog


class Decisions(Panel):
    name = place = "decisions"
    watches = frozenset({"decision", "task"})
    resting_mark = "›"  # `2 a` answers the selected card, which need not be the top one

    def __init__(
        self,
        dialogs: DialogStack,
        state: RoomState,
        hub: HubRequests,
        reviews: Reviews,
        user_types: Callable[[], bool],
    ) -> None:
        super().__init__(dialogs, state, hub)
        self._answers = Answers(dialogs, state, hub)
        self._reviews, self._user_types = reviews, user_types
        self._proposals: dict[str, str | None] = {}
        self.held_up: dict[str, int] = {}
        self._read: Decision | None = None  # the selected card, if it was last drawn whole

    def update(self, changed: list[Record] | None) -> None:
        decisions = self.room.decisions.values()
        self.held_up = {d.id: len(self.state.tasks.held_up(d)) for d in decisions}
        ranked = sorted(decisions, key=lambda d: (-self.held_up[d.id], d.time))
        self.set_keys([d.id for d in ranked if self.matches(d.agent, d.summary, d.tool, d.details[:2000])])
        before, self._proposals = self._proposals, {d.id: d.proposed for d in decisions}
        if self.selected in before and before[self.selected] != self._proposals[self.selected]:
            self.unsettle()  # the approve key has just come to mean something else

    def heading(self) -> list[Span]:
        count = len(self.room.decisions)
        return [(f"Decisions ({count})", "bold+warn") if count else ("Decisions", "")]

    def border(self) -> str:
        return "warn" if self.room.decisions else super().border()

    def empty(self) -> str:
        return "Not known: the hub is out of reach." if self.state.outage else "Nothing needs you."

    def note(self) -> Line:
        if self.keys and not self.active and not self.query:
            key = self.ui.keymap.key("decisions")
            return ((f"esc {key}" if self._user_types() else key, "key"), (" to answer", "muted"))
        return super().note()

    def wants(self, width: int) -> int:
        return sum(len(self.lines(key, width)) for key in self.keys[:20]) or 1

    def agent(self) -> str | None:
        return words.agent_of(self.room.decisions[self.current()])

    def lines(self, key: str, width: int) -> list[Line]:
        return self._card(self.room.decisions[key], width).lines

    def body(self, width: int, height: int) -> list[Line]:
        rows = super().body(width, height)
        self._read = None
        if self.selected is not None:
            all_rows = self.in_sight.count(self.selected) == len(self.lines(self.selected, self.width))
            self.note_drawn(self.width, all_rows=all_rows)
        return rows

    def note_drawn(self, width: int, *, all_rows: bool) -> None:
        """The selected card has been drawn that wide. One key may answer it only if it was shown whole."""
        decision = self.room.decisions[self.current()]
        self._read = decision if all_rows and self._card(decision, width).whole else None

    def hints(self) -> list[Hint]:
        decision = self.room.decisions.get(self.selected or "")
        if decision is None:
            return self.ui.hints("history")
        if not decision.answerable:
            return self.ui.hints("open_pane", "details", "history")
        if decision.kind == "review":
            hints = [(self.ui.keymap.key("details"), "review")]
            hints += [(key, "revise") for key, _ in self.ui.hints("deny")]
            return hints + self.ui.hints("open_pane", "history")
        label = {"choice": "take default", "question": "answer", "plan": "read"}.get(decision.kind, "approve")
        label = "answer" if decision.takes_words else label
        hints = [(key, "confirm" if decision.proposed else label) for key, _ in self.ui.hints("approve")]
        hints += self.ui.hints("deny")
        if decision.kind == "permission":
            hints += self.ui.hints("always")
        if others := identical(self.room, decision):
            hints.append((self.ui.keymap.key("together"), f"all {len(others) + 1} alike"))
        return hints + self.ui.hints("details", "add_note", "open_pane", "history")

    def do_approve(self) -> None:
        decision = self._settled()
        option = suggested(decision)
        if option and decision == self._read and decision.answerable and decision.kind != "plan":
            self._answers.choose(decision, option)
        elif decision.takes_words and decision == self._read:
            self._answers.ask_for_words(decision)
        else:
            self.do_details()

    def do_always(self) -> None:
        self._answers.offer_grants(self._settled())

    def do_together(self) -> None:
        self._answers.offer_together(self._settled())

    def do_deny(self) -> None:
        decision = self._settled()
        if decision.kind == "review":
            self._reviews.revise(decision)
        else:
            self._answers.deny(decision)

    def do_add_note(self) -> None:
        decision = self._settled()
        if decision.kind == "review":
            self._reviews.revise(decision)
            return
        self._answers.require_answerable(decision)
        dialog = DecisionDialog(self.dialogs, self.state, self._answers, decision)
        dialog.open()
        dialog.do_add_note()

    def do_details(self) -> None:
        self._open(self._settled())

    def do_history(self) -> None:
        picker = Picker(self.dialogs, "Answered decisions", none="None has been answered yet")
        picker.widest = 130

        def show(rows: list[PackedRecord]) -> None:
            picker.show([self._as_choice(d) for d in reversed(unpacked(rows)) if isinstance(d, Decision)])

        picker.open()
        self.hub.ask(
            History(view="decisions", limit=500, team=self.state.team), then=show, failed=picker.fail
        )

    def do_copy(self) -> None:
        decision = self.room.decisions[self.current()]
        self.ui.copy(decision.details or decision.summary)

    def _settled(self) -> Decision:
        return self.room.decisions[self.current(settled=True)]

    def _open(self, decision: Decision) -> None:
        if decision.kind == "review" and decision.open:
            self._reviews.open_card(decision)
        else:
            DecisionDialog(self.dialogs, self.state, self._answers, decision).open()

    def _as_choice(self, closed: Decision) -> Choice:
        when = self.ui.clock.label(closed.answered_at or closed.time)
        label = f"{when} {words.asker(self.room, closed)} · {closed.summary}"
        return Choice(label, lambda: self._open(closed), words.outcome(self.room, closed))

    def _card(self, decision: Decision, width: int) -> Card:
        return draw_card(self.ui, self.state, decision, self.held_up.get(decision.id, 0), width)
