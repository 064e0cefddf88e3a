"""One decision in full. The dialog names its request, so a key here can answer no other."""

from collections.abc import Callable
from typing import NamedTuple

from controlroom.errors import Refused
from controlroom.model.grants import identical
from controlroom.model.records import Decision
from controlroom.model.text import visible
from controlroom.ui import words
from controlroom.ui.dialogs.answers import Answers, suggested
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit.dialog import CURSOR, Dialog, DialogStack
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import Line, brief, date_time, hanging, joined, tinted, wrap
from controlroom.ui.toolkit.prose import as_written, for_approval
from controlroom.ui.toolkit.questions import Prompt
lazy from controlroom.api.files import FilesNamed


class _Question(NamedTuple):
    text: str
    options: list[str]
    multiple: bool


class DecisionDialog(Dialog):
    place = "decisions"

    def __init__(self, dialogs: DialogStack, state: RoomState, answers: Answers, decision: Decision) -> None:
        super().__init__(dialogs, f"{decision.kind.title()} · {words.asker(state.room, decision)}")
        self.decision = decision
        self._state, self._answers = state, answers
        self._given: list[list[str]] = []  # the answers to its questions so far
        self._ticked: list[str] = []
        self._cursor: int | None = None
        self._users_note = ""  # goes with whatever answer is given

    def agent(self) -> str:
        return self.decision.agent

    def named_files(self) -> FilesNamed:
        return FilesNamed(text=f"{self.decision.summary}\n{self.decision.details}", agent=self.decision.agent)

    def version(self) -> object:
        return self.decision

    def border(self) -> str:
        return "warn" if self._open else super().border()

    def content(self, width: int) -> list[Line]:
        decision = self.decision
        lines = [tinted(line, "bold") for line in as_written(decision.summary, width)]
        if decision.kind == "question" and [q["question"] for q in decision.questions] == [decision.summary]:
            lines = []
        if decision.details and decision.details != decision.summary:
            lines += [(), *for_approval(decision.details, decision.syntax, width)]
        held = [
            self._state.room.tasks[key]
            for key in self._state.tasks.stopped_by(decision)
            if key in self._state.room.tasks
        ]
        if held and decision.open:
            tasks = [((f"#{brief(task.id)} ", "accent"), (brief(task.subject), "")) for task in held]
            lines += [(), *hanging((("Blocks ", "muted"),), tasks)]
        return lines[1:] if lines[:1] == [()] else lines

    def note(self) -> Line:
        asked = f"asked {self.ui.clock.since(self.decision.time)} ago"
        return joined([*super().note(), (asked if self._open else date_time(self.decision.time), "muted")])

    def foot(self, width: int) -> list[Line]:
        if not self._open:
            closed = self._state.last_closed.get(self.decision.id, self.decision)
            return [(), *wrap(f"Closed: {words.outcome(self._state.room, closed)}", width, "good")]
        if not self.decision.answerable:
            return [
                (),
                ((self.ui.keymap.key("open_pane"), "key"), (" goes to the pane, to answer it there", "")),
            ]
        question = self._question
        rows: list[Line] = [()]
        if self._users_note:
            rows += hanging((("Your note: ", "muted"),), wrap(brief(self._users_note, 200), width - 11))
        if self.decision.takes_words and self.decision.proposed:
            proposal = wrap(visible(self.decision.proposed), width - 15, "bold+good")
            rows += hanging((("main proposes: ", "other"),), proposal)
        if question:
            count = len(self.decision.questions)
            number = f"{len(self._given) + 1}/{count} " if count > 1 else ""
            rows += wrap(number + brief(visible(question.text), 2000), width, "bold")
        elif not self._options:
            keys = self._answer_keys()
            parts = (part for key, label in keys for part in ((key, "key"), (f" {label}   ", "")))
            return [*rows, tuple(parts)]
        for at, option in enumerate(self._options):
            rows += self._option_lines(at, option, width)
        if question:
            rows.append(((" 0 ", "key"), ("Type your own answer", "muted")))
        if self._multiple:
            rows.append(((f" {self.ui.keymap.key('details')} ", "key"), ("Done", "muted")))
        return rows

    def hints(self) -> list[Hint]:
        if not self._open or self.ui.read_only:
            return self.ui.hints("back", "copy")
        if not self.decision.answerable:
            return self.ui.hints("open_pane", "back")
        hints: list[Hint] = []
        if not self._options and not self._question:
            if self.unread > 0:
                hints.append(("space", "read on"))
            return hints + self._answer_keys() + self.ui.hints("back", "open_pane", "copy")
        if self._options:
            hints.append((f"1-{min(9, len(self._options))}", "tick" if self._multiple else "choose"))
        if self._multiple:
            hints.append((self.ui.keymap.key("details"), "done"))
        if self.decision.proposed:
            hints.append((self.ui.keymap.key("approve"), "confirm"))
        return hints + self.ui.hints("deny", "add_note", "back", "open_pane")

    def _answer_keys(self) -> list[Hint]:
        """For a decision that lists no options."""
        if identical(self._state.room, self.decision):
            return self.ui.hints("approve", "deny", "always", "together", "add_note")
        if self.decision.kind == "permission":
            return self.ui.hints("approve", "deny", "always", "add_note")
        if not self.decision.takes_words:
            return self.ui.hints("approve", "deny", "add_note")
        approve = self.ui.keymap.key("approve")
        if self.decision.proposed:
            return [(approve, "confirm"), ("0", "type your own"), *self.ui.hints("deny")]
        return [(approve, "answer"), *self.ui.hints("deny")]

    def press(self, key: str) -> bool:
        if key == "0" and self._question:
            self._require_read()
            _OwnAnswer(self.dialogs, self._give_own).open()
        elif key == "0" and self.decision.takes_words:
            self._ask_for_words()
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
            self._give(self._ticked)
        elif self._cursor is not None:
            self._pick(self._options[self._cursor])
        elif self._open:
            key, label = self.hints()[0]
            raise Refused(f"Enter answers nothing here; {key} to {label}")
        else:
            self.close()

    def do_approve(self) -> None:
        self._answers.require_answerable(self.decision)
        now = self._state.room.decisions[self.decision.id]
        if now.proposed != self.decision.proposed:
            self.decision = now
            raise Refused("The proposed answer just changed. Read it again")
        option = suggested(self.decision)
        if option is None and self.decision.takes_words:
            self._ask_for_words()
            return
        if option is None:
            raise Refused("There is no default; a digit picks an option")
        self._finish()
        self._answers.choose(self.decision, option, self._users_note)

    def do_add_note(self) -> None:
        self._answers.require_answerable(self.decision)
        _Note(self.dialogs, self.decision, self._users_note, self._keep_note).open()

    def _keep_note(self, text: str) -> None:
        self._users_note = text

    def _ask_for_words(self) -> None:
        self._finish()
        self._answers.ask_for_words(self.decision, self._users_note)

    def do_always(self) -> None:
        self._answers.offer_grants(self.decision, self._users_note)
        self.close()

    def do_together(self) -> None:
        self._answers.offer_together(self.decision, self._users_note)
        self.close()

    def do_deny(self) -> None:
        self._answers.require_answerable(self.decision)
        self.close()
        self._answers.deny(self.decision, self._users_note)

    def do_copy(self) -> None:
        self.ui.copy(self.decision.details or self.decision.summary)

    @property
    def _open(self) -> bool:
        return self.decision.id in self._state.room.decisions

    @property
    def _question(self) -> _Question | None:
        if not self.decision.questions:
            return None
        asked = self.decision.questions[len(self._given)]
        return _Question(asked["question"], list(asked["options"]), bool(asked.get("multiple")))

    @property
    def _multiple(self) -> bool:
        return self._question is not None and self._question.multiple

    @property
    def _options(self) -> list[str]:
        if self.decision.kind in ("permission", "plan"):
            return []
        return self._question.options if self._question else self.decision.options

    def _option_lines(self, at: int, option: str, width: int) -> list[Line]:
        tick = ""
        if self._multiple:
            tick = "[x] " if option in self._ticked else "[ ] "
        label = brief(visible(option), 1000)
        if option == self.decision.default:
            label += " (default)"
        if option == self.decision.proposed:
            label += " (main proposes this)"
        role = "bold+good" if option == suggested(self.decision) else ""
        head = (CURSOR if at == self._cursor else (" ", ""), (f"{at + 1} ", "key"), (tick, "good"))
        return hanging(head, wrap(label, width - 8, role))

    def _pick(self, option: str) -> None:
        self._answers.require_answerable(self.decision)
        if not self._question:
            self._finish()
            self._answers.choose(self.decision, option, self._users_note)
        elif not self._multiple:
            self._give([option])
        else:
            ticked = set(self._ticked) ^ {option}
            self._ticked = [each for each in self._options if each in ticked]

    def _give(self, labels: list[str]) -> None:
        """Answers the present question, and sends all after the last."""
        self.ui.repeats.spend()
        if len(self._given) + 1 == len(self.decision.questions):
            self._finish()
            self._answers.answer_questions(self.decision, [*self._given, labels], self._users_note)
        else:
            self._given.append(labels)
            self._ticked, self._cursor, self.offset = [], None, 0

    def _give_own(self, prompt: Prompt, text: str) -> None:
        self._require_read()  # before closing, which drops the text
        prompt.close()
        self._give([*self._ticked, text])

    def _require_read(self) -> None:
        """Refuses unless the request, as it is now, has been in sight to its end."""
        self._answers.require_answerable(self.decision)
        now = self._state.room.decisions[self.decision.id]
        if (now.summary, now.details) != (self.decision.summary, self.decision.details):
            self.decision, self.offset = now, 0
            raise Refused("The request just changed. Read it again")
        if not self.read_whole:
            raise Refused(f"Read to the end first: space pages on, {self.ui.keymap.key('last')} goes there")

    def _finish(self) -> None:
        self._require_read()
        self.ui.repeats.spend()
        self.close()


class _Note(Prompt):
    def __init__(
        self, dialogs: DialogStack, decision: Decision, text: str, keep: Callable[[str], None]
    ) -> None:
        super().__init__(dialogs, "A note to go with your answer", about=decision.summary, optional=True)
        self.text, self._keep = text, keep

    def hints(self) -> list[Hint]:
        return [("enter", "keep it, then answer"), *super().hints()[1:]]

    def submit(self, text: str) -> None:
        self.close()
        self._keep(text)


class _OwnAnswer(Prompt):
    def __init__(self, dialogs: DialogStack, give: Callable[[Prompt, str], None]) -> None:
        super().__init__(dialogs, "Your answer")
        self._give = give

    def submit(self, text: str) -> None:
        self._give(self, text)
