"""Changing the selected task: by its form, by trying it again, or by giving it to another agent."""

from functools import partial

from controlroom.errors import Refused
from controlroom.model.records import Task
from controlroom.ui import words
from controlroom.ui.dialogs.asking import RequestPrompt
from controlroom.ui.panels.base import Panel
from controlroom.ui.toolkit.jobs import Jobs
from controlroom.ui.toolkit.picker import Choice, Picker
from controlroom.ui.toolkit.widget_page import PageStack
lazy from controlroom.api.tasks import PutFirst, UpdateTask
lazy from controlroom.ui.screens.task_form import NOBODY, TaskFields, TaskForm, possible_owners


class TaskCommands:
    def __init__(self, tasks: Panel, pages: PageStack, jobs: Jobs) -> None:
        self._tasks, self._pages, self._jobs = tasks, pages, jobs
        self._ui, self._state, self._hub = tasks.ui, tasks.state, tasks.hub
        self._refused: dict[str, tuple[TaskFields, TaskFields]] = {}  # by task: before and after the edit

    def do_edit(self) -> None:
        task = self._selected()
        shown = TaskFields.of(task)
        if task.key in self._refused:
            shown = shown.with_edit(*self._refused.pop(task.key))

        def save(fields: TaskFields) -> None:
            self._jobs.start(self._save(task, fields))

        self._pages.push(TaskForm(self._ui, self._state, task, shown, save))

    def do_retry(self) -> None:
        task = self._selected()
        if task.status == "pending":
            raise Refused(f"Task {task.id} has not started yet")
        verb = {"failed": "Retry", "in_progress": "Restart"}.get(task.status, "Reopen")
        RequestPrompt(
            self._tasks.dialogs,
            self._hub,
            f"{verb} task {task.id}: a note for its owner, or just enter",
            lambda note: UpdateTask(id=task.key, status="pending", reason=note),
            done=f"Task {task.id} is handed out again",
            about=task.subject,
            optional=True,
        ).open()

    def do_give(self) -> None:
        task, room = self._selected(), self._state.room

        def give(owner: str) -> None:
            request = UpdateTask(id=task.key, owner=owner, status=None if task.open else "pending")
            self._hub.ask(request, done=f"Task {task.id} goes to {owner or NOBODY.lower()}")

        choices = [
            Choice(
                words.who(room, agent.key), partial(give, agent.key), f"{agent.status} {agent.description}"
            )
            for agent in possible_owners(room, self._ui.clock.now())
            if agent.key != task.owner
        ]
        verb = "Give" if task.open else "Reopen and give"
        choices.append(Choice(NOBODY, partial(give, "")))
        Picker(self._tasks.dialogs, f"{verb} task {task.id} to", choices).open()

    def _selected(self) -> Task:
        room = self._state.room
        return room.own_task(self._tasks.current(settled=True))

    async def _save(self, task: Task, new: TaskFields) -> None:
        """Sends only what the user changed, so that what agents changed meanwhile is kept."""
        old = TaskFields.of(task)
        blockers = sorted(new.blocked_by, key=lambda id: (len(id), id))
        update = UpdateTask(
            id=task.key,
            status=None if task.open else "pending",
            subject=new.subject if new.subject != old.subject else None,
            description=new.description if new.description != old.description else None,
            owner=new.owner if new.owner != old.owner else None,
            blocked_by=blockers if new.blocked_by != old.blocked_by else None,
            outputs=list(new.outputs) if new.outputs != old.outputs else None,
            check=new.check if new.check != old.check else None,
        )
        try:
            if new.first != old.first:  # before the update, which may hand the task out
                await self._hub.call(PutFirst(id=task.key, first=new.first))
            await self._hub.call(update)
        except Refused as error:
            self._refused[task.key] = (old, new)
            raise Refused(f"{error}. {self._ui.keymap.key('edit')} brings your changes back") from None
        self._ui.tell(f"Task {task.id} is saved" if task.open else f"Task {task.id} is open again")
