"""Everything that waits on the user, with what blocks most on top."""

from __future__ import annotations

from controlroom.model.records import Decision, Record
from controlroom.model.text import visible
from controlroom.ui import prose, words
from controlroom.ui.dialogs.decision import DecisionDialog, answer, deny, require_permission, show_history
from controlroom.ui.lines import Line, Span, brief, hanging, joined, spread, tinted, width_of, wrap
from controlroom.ui.panels.base import Panel
from controlroom.ui.view import Hint
lazy from controlroom.ui.desk import Desk

TEXT_ROWS = 4


class Decisions(Panel):
    name = place = "decisions"
    watches = frozenset({"decision", "task"})
    resting_mark = "›"  # `2 a` answers the selected card, which need not be the top one

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._held_up: dict[str, int] = {}
        self._read: Decision | None = None  # the selected card, if it was last drawn whole

    def update(self, changed: list[Record] | None) -> None:
        decisions = self.room.decisions.values()
        self._held_up = {d.id: len(self.desk.task_list.held_up(d)) for d in decisions}
        ranked = sorted(decisions, key=lambda d: (-self._held_up[d.id], d.time))
        self.set_keys([d.id for d in ranked if self.matches(d.agent, d.summary, d.tool, d.details[:2000])])

    def heading(self) -> list[Span]:
        count = len(self.room.decisions)
        return [(f"Decisions ({count})", "bold+warn") if count else ("Decisions", "")]

    def border(self) -> str:
        return "warn" if self.room.decisions else super().border()

    def empty(self) -> str:
        return "Nothing needs you."

    def note(self) -> Line:
        if self.keys and self is not self.desk.panel and not self.query:
            keys = ["esc"] * self.desk.chat.typing + [self.desk.keymap.key("decisions")]
            return ((" ".join(keys), "key"), (" to answer", "muted"))
        return super().note()

    def wants(self, width: int) -> int:
        return sum(len(self.lines(key, width)) for key in self.keys[:20]) or 1

    def agent(self) -> str | None:
        return self.room.decisions[self.current()].agent

    def lines(self, key: str, width: int) -> list[Line]:
        return self._card(self.room.decisions[key], width)[0]

    def body(self, width: int, height: int) -> list[Line]:
        rows = super().body(width, height)
        self._read = None
        if decision := self.room.decisions.get(self.selected or ""):
            card, whole = self._card(decision, self.width)
            if whole and self.in_sight.count(decision.id) == len(card):
                self._read = decision
        return rows

    def hints(self) -> list[Hint]:
        decision = self.room.decisions.get(self.selected or "")
        if decision is None:
            return self.keys_for("history")
        if not decision.answerable:
            return self.keys_for("open_pane", "details", "history")
        label = {"choice": "take default", "question": "answer", "plan": "read"}.get(decision.kind, "approve")
        approve = [(key, label) for key, _ in self.keys_for("approve")]
        always = ["always"] * (decision.kind == "permission")
        return approve + self.keys_for("deny", *always, "details", "open_pane", "history")

    def do_approve(self) -> None:
        decision = self._settled()
        if decision != self._read or not decision.answerable:
            self.do_details()
        elif decision.kind == "permission":
            answer(self.desk, decision, "allow")
        elif decision.kind == "choice" and decision.default:
            answer(self.desk, decision, decision.default)
        else:
            self.do_details()

    def do_always(self) -> None:
        decision = self._settled()
        require_permission(decision)
        if decision == self._read and decision.answerable:
            answer(self.desk, decision, "allow", always=True)
        else:
            self.do_details()

    def do_deny(self) -> None:
        deny(self.desk, self._settled())

    def do_details(self) -> None:
        self.desk.open(DecisionDialog(self.desk, self._settled()))

    def do_history(self) -> None:
        show_history(self.desk)

    def do_copy(self) -> None:
        decision = self.room.decisions[self.current()]
        self.desk.copy(decision.details or decision.summary)

    def _settled(self) -> Decision:
        return self.room.decisions[self.current(settled=True)]

    def _card(self, decision: Decision, width: int) -> tuple[list[Line], bool]:
        """Its lines, and whether they hold all that an answer would agree to."""
        width -= 2
        kind = {"choice": "", "permission": brief(decision.tool or "", 40)}.get(decision.kind, decision.kind)
        head = joined(
            [
                (words.asker(self.room, decision), "bold"),
                (self.desk.clock.since(decision.time), "muted"),
                (kind, "accent"),
            ]
        )
        command = decision.kind == "permission" and decision.syntax in ("shell", "text")
        if command:
            text = prose.command((decision.details or decision.summary)[: width * TEXT_ROWS * 2 + 1], width)
            whole = len(decision.details or decision.summary) <= width * TEXT_ROWS * 2
            if decision.details and decision.syntax == "text":
                head += ((" " + brief(decision.summary.removeprefix(kind).lstrip(": ")), ""),)
        else:
            text = wrap(brief(visible(decision.summary[:2000]), 1000), width)
            whole = decision.kind != "permission"
            if decision.kind == "choice" and decision.details not in ("", decision.summary):
                details = prose.as_written(decision.details[: width * TEXT_ROWS], width)
                whole = len(decision.details) <= width * TEXT_ROWS and len(text + details) <= TEXT_ROWS
                if whole:
                    text += [tinted(line, "muted") for line in details]
            if kind and decision.summary.startswith(kind):
                head = head[:-2]
        whole = whole and len(text) <= TEXT_ROWS
        text = text[:TEXT_ROWS]
        stakes = self._stakes(decision, width)
        last = self._options(decision, whole)
        if len(text) == 1 and last and not command and width_of(head + text[0]) + 3 <= width:
            head, text = (*head, (" · ", "muted"), *text[0]), []
        if last and width_of(last + stakes) < width:
            rows = [head, *text, spread(last, stakes, width)]
        elif width_of(head + stakes) < width:
            rows = [spread(head, stakes, width), *text, last]
        else:
            rows = [head, *text, last, stakes]
        if decision.kind == "choice" and width_of(last) > width:
            whole = whole and width_of(last[:2]) < width
        return hanging((("◆ ", "warn"),), filter(None, rows)), whole

    def _options(self, decision: Decision, whole: bool) -> Line:
        key = self.desk.keymap.key
        if not decision.answerable:
            return ((key("open_pane"), "key"), (" answers it in the pane", "muted"))
        if decision.kind == "choice" and whole:
            others = joined([(brief(o, 80), "") for o in decision.options if o != decision.default], " | ")
            if decision.default is None:
                return others
            default = ((brief(visible(decision.default)), "bold+good"), (" (default)", "muted"))
            return (*default, (" | " if others else "", "muted"), *others)
        if decision.kind == "question" and len(decision.questions) == 1:
            return joined([(brief(o, 80), "") for o in decision.questions[0]["options"]], " | ")
        if decision.kind == "permission" and whole:
            return ()
        what = (
            "the plan" if decision.kind == "plan" else "the diff" if decision.syntax == "diff" else "it all"
        )
        return ((key("details"), "key"), (f" shows {what}", "muted"))

    def _stakes(self, decision: Decision, width: int) -> Line:
        parts: list[Span] = []
        if decision.deadline is not None:
            left = decision.deadline - self.room.age(decision.time, self.desk.clock.now())
            parts.append((f"default in {self.desk.clock.left(left)}", "warn"))
        direct = self.desk.task_list.stopped_by(decision)
        if direct:
            behind = self._held_up.get(decision.id, 0) - len(direct)
            parts.append(
                (
                    f"blocks {words.task_ids(direct)}" + f" +{behind} behind" * (behind > 0 and width >= 40),
                    "muted",
                )
            )
        return joined(parts)
