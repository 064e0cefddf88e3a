"""One decision in full. The dialog names its request, so a key here can answer no other."""

from __future__ import annotations

from typing import Any

from controlroom.errors import Refused
from controlroom.model.records import Decision, unpack
from controlroom.model.text import visible
from controlroom.ui import words
from controlroom.ui.dialogs.base import CURSOR, Dialog, Prompt
from controlroom.ui.dialogs.picker import Choice, Picker
from controlroom.ui.lines import Line, brief, chop, date_time, hanging, joined, wrap
from controlroom.ui.link import Row
from controlroom.ui.prose import for_approval
from controlroom.ui.view import Hint
lazy from controlroom.ui.desk import Desk


def answer(desk: Desk, decision: Decision, option: str | None, **more: Any) -> None:
    said = {"allow": "Allowed", None: "Answered"}.get(option, f"Chose {option}")
    args = {"id": decision.id, "option": option, "how": "key", **more}
    desk.call("decide", args, done=f"{said}{' from now on' * ('always' in more)}: {brief(decision.summary)}")


def deny(desk: Desk, decision: Decision) -> None:
    _require_answerable(desk, decision)
    args = {"id": decision.id, "option": "deny", "how": "key"}
    name = f"Deny {words.asker(desk.room, decision)}: a reason, or just enter"
    prompt = Prompt(desk, name, op="decide", args=lambda reason: args | {"reason": reason})
    prompt.about, prompt.optional, prompt.done = decision.summary, True, f"Denied: {brief(decision.summary)}"
    prompt.open()


def require_permission(decision: Decision) -> None:
    if decision.kind != "permission":
        raise Refused(f"Only a permission can be allowed always, and this is a {decision.kind}")


def show_history(desk: Desk) -> None:
    def choices(rows: list[Row]) -> list[Choice]:
        decisions = (unpack(table, data) for table, _, data in reversed(rows))
        return [
            Choice(
                f"{desk.clock.label(d.answered_at or d.time)} {words.asker(desk.room, d)} · {d.summary}",
                lambda chosen: DecisionDialog(desk, chosen).open(),
                d,
                words.outcome(desk.room, d),
            )
            for d in decisions
            if isinstance(d, Decision)
        ]

    picker = Picker(desk, "Answered decisions", none="None has been answered yet")
    picker.widest = 130
    picker.load("history", {"view": "decisions", "limit": 500, "team": desk.team}, choices)


def _require_answerable(desk: Desk, decision: Decision) -> None:
    if decision.id not in desk.room.decisions:
        raise Refused("This one is closed already")
    if not decision.answerable:
        raise Refused(f"This can be answered only in the pane; {desk.keymap.key('open_pane')} goes there")
    if desk.read_only:
        raise Refused("This screen is read-only")


class DecisionDialog(Dialog):
    place = "decisions"

    def __init__(self, desk: Desk, decision: Decision) -> None:
        super().__init__(desk, f"{decision.kind.title()} · {words.asker(desk.room, decision)}")
        self.decision = decision
        self._answers: list[list[str]] = []
        self._ticked: list[str] = []
        self._cursor: int | None = None

    def agent(self) -> str:
        return self.decision.agent

    def version(self) -> object:
        return self.decision

    def border(self) -> str:
        return "warn" if self._open else super().border()

    def content(self, width: int) -> list[Line]:
        decision = self.decision
        lines = (chop if len(decision.summary) > 1000 else wrap)(visible(decision.summary), width, "bold")
        if decision.kind == "question" and [q["question"] for q in decision.questions] == [decision.summary]:
            lines = []
        if decision.details and decision.details != decision.summary:
            lines += [(), *for_approval(decision.details, decision.syntax, width)]
        held = [
            self.room.tasks[key] for key in self.desk.task_list.stopped_by(decision) if key in self.room.tasks
        ]
        if held and decision.open:
            tasks = [((f"#{brief(task.id)} ", "accent"), (brief(task.subject), "")) for task in held]
            lines += [(), *hanging((("Blocks ", "muted"),), tasks)]
        return lines[1:] if lines[:1] == [()] else lines

    def note(self) -> Line:
        asked = f"asked {self.desk.clock.since(self.decision.time)} ago"
        return joined([*super().note(), (asked if self._open else date_time(self.decision.time), "muted")])

    def foot(self, width: int) -> list[Line]:
        if not self._open:
            closed = self.desk.last_closed.get(self.decision.id, self.decision)
            return [(), *wrap(f"Closed: {words.outcome(self.room, closed)}", width, "good")]
        if not self.decision.answerable:
            return [
                (),
                ((self.desk.keymap.key("open_pane"), "key"), (" goes to the pane, to answer it there", "")),
            ]
        rows: list[Line] = [()]
        if question := self._question:
            count = len(self.decision.questions)
            number = f"{len(self._answers) + 1}/{count} " * (count > 1)
            rows += wrap(number + brief(visible(question["question"]), 2000), width, "bold")
        elif not self._options:
            keys = self.keys_for("approve", "deny", *["always"] * (self.decision.kind == "permission"))
            return [(), tuple(part for key, label in keys for part in ((key, "key"), (f" {label}   ", "")))]
        for at, option in enumerate(self._options):
            tick = ("[x] " if option in self._ticked else "[ ] ") * bool(
                question and question.get("multiple")
            )
            head = (CURSOR if at == self._cursor else (" ", ""), (f"{at + 1} ", "key"), (tick, "good"))
            default = option == self.decision.default
            rows += hanging(
                head,
                wrap(brief(visible(option), 1000) + " (default)" * default, width - 8, "bold+good" * default),
            )
        if question:
            rows.append(((" 0 ", "key"), ("Type your own answer", "muted")))
        if question and question.get("multiple"):
            rows.append(((f" {self.desk.keymap.key('details')} ", "key"), ("Done", "muted")))
        return rows

    def hints(self) -> list[Hint]:
        if not self._open or self.desk.read_only:
            return self.keys_for("back", "copy")
        if not self.decision.answerable:
            return self.keys_for("open_pane", "back")
        if not self._options and not self._question:
            return [("space", "read on")] * (self.unread > 0) + self.keys_for(
                "approve", "deny", "back", "open_pane", "copy"
            )
        many = self._question and self._question.get("multiple")
        pick = [(f"1-{min(9, len(self._options))}", "tick" if many else "choose")] * bool(self._options)
        return (
            pick
            + [(self.desk.keymap.key("details"), "done")] * bool(many)
            + self.keys_for("deny", "back", "open_pane")
        )

    def press(self, key: str) -> bool:
        if key == "0" and self._question:
            _require_answerable(self.desk, self.decision)
            _OwnAnswer(self).open()
        elif key.isascii() and key.isdigit() and 0 < int(key) <= len(self._options):
            self._pick(self._options[int(key) - 1])
        elif key == "space" and self._cursor is not None:
            self._pick(self._options[self._cursor])
        elif key == "space":
            self.do_page_down()
        else:
            return False
        return True

    def do_down(self) -> None:
        if self._options and (self.shown[1] == 1 or self._cursor is not None):
            self._cursor = 0 if self._cursor is None else min(self._cursor + 1, len(self._options) - 1)
        else:
            self.move(1)

    def do_up(self) -> None:
        if self._cursor is None:
            self.move(-1)
        else:
            self._cursor = self._cursor - 1 if self._cursor else None

    def do_details(self) -> None:
        if self._ticked:
            self.give(self._ticked)
        elif self._cursor is not None:
            self._pick(self._options[self._cursor])
        elif self._open:
            key, label = self.hints()[0]
            raise Refused(f"Enter answers nothing here; {key} to {label}")
        else:
            self.close()

    def do_approve(self) -> None:
        if self.decision.kind in ("permission", "plan"):
            self._send("allow")
        elif self.decision.kind == "choice" and self.decision.default:
            self._send(self.decision.default)
        else:
            _require_answerable(self.desk, self.decision)
            raise Refused("There is no default; a digit picks an option")

    def do_always(self) -> None:
        require_permission(self.decision)
        self._send("allow", always=True)

    def do_deny(self) -> None:
        _require_answerable(self.desk, self.decision)
        self.close()
        deny(self.desk, self.decision)

    def do_copy(self) -> None:
        self.desk.copy(self.decision.details or self.decision.summary)

    def give(self, labels: list[str]) -> None:
        """Answers the present question, and sends all after the last."""
        self.desk.keyboard.once()
        if len(self._answers) + 1 == len(self.decision.questions):
            self._send(None, answers=[*self._answers, labels])
        else:
            self._answers.append(labels)
            self._ticked, self._cursor, self.offset = [], None, 0

    def with_ticked(self, text: str) -> list[str]:
        return [*self._ticked, text]

    @property
    def _open(self) -> bool:
        return self.decision.id in self.room.decisions

    @property
    def _question(self) -> dict[str, Any] | None:
        return self.decision.questions[len(self._answers)] if self.decision.questions else None

    @property
    def _options(self) -> list[str]:
        if self.decision.kind in ("permission", "plan"):
            return []
        return list(self._question["options"]) if self._question else self.decision.options

    def _pick(self, option: str) -> None:
        _require_answerable(self.desk, self.decision)
        if not self._question:
            self._send(option)
        elif not self._question.get("multiple"):
            self.give([option])
        else:
            self._ticked = [o for o in self._options if (o in self._ticked) != (o == option)]

    def _send(self, option: str | None, **more: Any) -> None:
        _require_answerable(self.desk, self.decision)
        now = self.room.decisions[self.decision.id]
        if (now.summary, now.details) != (self.decision.summary, self.decision.details):
            self.decision, self.offset = now, 0
            raise Refused("The request just changed. Read it again")
        if not self.read_whole:
            raise Refused(f"Read to the end first: space pages on, {self.desk.keymap.key('last')} goes there")
        self.desk.keyboard.once()
        self.close()
        answer(self.desk, self.decision, option, **more)


class _OwnAnswer(Prompt):
    def __init__(self, dialog: DecisionDialog) -> None:
        super().__init__(dialog.desk, "Your answer")
        self._dialog = dialog

    def submit(self, text: str) -> None:
        _require_answerable(self.desk, self._dialog.decision)  # before closing, which drops the text
        self.close()
        self._dialog.give(self._dialog.with_ticked(text))
