"""One form for all that the user can change about a task."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget

from controlroom.errors import Refused
from controlroom.model import aging
from controlroom.model.records import Agent, Task
from controlroom.model.room import Room
from controlroom.model.text import plain
from controlroom.ui import words
from controlroom.ui.room.state import RoomState
from controlroom.ui.toolkit import lanes
from controlroom.ui.toolkit.context import ViewContext
from controlroom.ui.toolkit.fields import OneOf, SomeOf
from controlroom.ui.toolkit.keys import Hint
from controlroom.ui.toolkit.lines import brief
from controlroom.ui.toolkit.questions import Confirm
from controlroom.ui.toolkit.textbox import TextBox
from controlroom.ui.toolkit.widget_page import WidgetPage

NOBODY = "Any free worker"


@dataclass(frozen=True, slots=True)
class TaskFields:
    """What the form holds. An empty owner or check stands for none."""

    subject: str
    description: str
    owner: str
    blocked_by: frozenset[str]
    outputs: tuple[str, ...]
    check: str
    first: bool

    @classmethod
    def of(cls, task: Task) -> TaskFields:
        return cls(
            subject=plain(task.subject),
            description=plain(task.description),
            owner="" if task.unassigned else task.owner or "",
            blocked_by=frozenset(task.blocked_by),
            outputs=tuple(task.outputs),
            check=task.check or "",
            first=task.put_first_at is not None,
        )

    def with_edit(self, before: TaskFields, after: TaskFields) -> TaskFields:
        """These fields, but for those that an edit changed."""
        old, new = asdict(before), asdict(after)
        return replace(self, **{name: value for name, value in new.items() if value != old[name]})


def possible_owners(room: Room, now: float) -> list[Agent]:
    """Workers that run come first."""
    old = aging.old_agents(room, now)
    able = [a for a in room.agents.values() if a.is_member and a.role in ("coordinator", "worker")]
    return sorted(
        (agent for agent in able if agent.key not in old),
        key=lambda agent: (agent.role != "worker", not agent.live),
    )


class TaskForm(WidgetPage):
    place = "form"
    BINDINGS: ClassVar[list[BindingType]] = [("enter", "save")]  # in a text box

    def __init__(
        self,
        ui: ViewContext,
        state: RoomState,
        task: Task,
        shown: TaskFields,
        save: Callable[[TaskFields], None],
    ) -> None:
        """`shown` is the task's own fields, or an earlier edit that the hub refused."""
        room = state.room
        self._saved, self._save, self._reopens = TaskFields.of(task), save, not task.open
        self._subject, self._description, self._outputs = map(TextBox, ("subject", "description", "outputs"))
        self._subject.set(shown.subject)
        self._description.set(shown.description)
        self._outputs.set("\n".join(shown.outputs))
        owners = [agent.key for agent in possible_owners(room, ui.clock.now())]
        self._owner = OneOf("owner", {key: key or NOBODY for key in ("", *owners, shown.owner)}, shown.owner)
        checks = ("", *room.info.checks, shown.check)
        self._check = OneOf("check", {name: name or "None" for name in checks}, shown.check)
        self._blockers = SomeOf("blockers", _possible_blockers(state, task, shown), shown.blocked_by)
        self._first = SomeOf("first", {"first": "Goes first"}, ["first"] if shown.first else [])
        fields = Vertical(
            _titled(self._subject, f"Task {task.id} ({words.task_state(room, task)}) · Subject"),
            _titled(self._description, "Description"),
            Horizontal(
                _titled(self._owner, "Owner"),
                _titled(self._blockers, "Waits for"),
                Vertical(_titled(self._check, "Check"), _titled(self._first, "Order")),
            ),
            _titled(self._outputs, "Outputs, one path a line"),
            id="content",
        )
        super().__init__(ui, fields)

    def hints(self) -> list[Hint]:
        keymap = self.ui.keymap
        hints = [
            (keymap.key("details"), "save and reopen" if self._reopens else "save"),
            ("tab", "next field"),
        ]
        hints.append((keymap.key("back"), "cancel"))
        if isinstance(self.focused, SomeOf):
            return [*hints, ("space", "tick")]
        return hints + (self.ui.hints("newline") if self.text_box else [("↑↓", "choose")])

    def action_save(self) -> None:
        self.do_save()

    def do_details(self) -> None:
        self.do_save()

    def do_save(self) -> None:
        self.ui.repeats.spend()
        fields = self._fields()
        if not fields.subject:
            raise Refused("A task needs a subject")
        self._save(fields)
        super().do_back()

    def do_back(self) -> None:
        if self._fields() == self._saved:
            super().do_back()
        else:
            Confirm(
                self.dialogs, "Discard your changes?", "The task stays as it was.", super().do_back
            ).open()

    def _fields(self) -> TaskFields:
        return TaskFields(
            subject=re.sub(r"\s*\n\s*", " ", self._subject.text).strip(),
            description=self._description.text,
            owner=self._owner.value,
            blocked_by=frozenset(self._blockers.ticked),
            outputs=tuple(line.strip() for line in self._outputs.text.split("\n") if line.strip()),
            check=self._check.value,
            first=bool(self._first.ticked),
        )


def _titled(field: Widget, title: str) -> Widget:
    field.border_title = Content(brief(title))
    return field


def _possible_blockers(state: RoomState, task: Task, shown: TaskFields) -> dict[str, str]:
    """Its blockers, then the open tasks that would close no cycle, as labels by id."""
    tasks = state.room.tasks
    later = {task.key, *lanes.reachable(state.tasks.after, task.key)}
    others = [
        key for key in state.tasks.order if key not in later and tasks[key].open and not tasks[key].team
    ]
    ids = [*sorted(shown.blocked_by, key=lambda id: (len(id), id)), *others]
    return {id: f"#{id} {tasks[id].subject if id in tasks else 'is not in the list'}" for id in ids}
