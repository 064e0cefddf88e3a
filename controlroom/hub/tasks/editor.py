"""Checking the fields that a caller gives a task."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from controlroom.api.tasks import CreateTask, UpdateTask
from controlroom.errors import Refused
from controlroom.host.paths import short
from controlroom.hub.callers import Caller
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.verifier import Verifier
from controlroom.model.graph import path_between
from controlroom.model.records import USER, Task
from controlroom.model.room import Room
from controlroom.model.text import one_line, plain

LIST_LIMIT = 1_000  # blockers, inputs or outputs of one task
TEXT_LIMIT = 50_000  # characters of a description or reason
SUBJECT_LIMIT = 300


@dataclass
class TaskEditor:
    store: Store
    project: Project
    verifier: Verifier

    def edited(self, caller: Caller, task: Task, edit: CreateTask | UpdateTask) -> Task:
        """The task with each field that was given, checked. Nothing is stored."""
        if edit.description is not None:
            task = replace(task, description=_text("description", edit.description))
        if edit.subject is not None:
            task = _with_subject(task, edit.subject)
        if edit.owner is not None and (edit.owner != task.owner or task.unassigned):
            task = replace(task, owner=_owner(self.store.room, caller, edit.owner), unassigned=False)
        if edit.blocked_by is not None:
            task = replace(task, blocked_by=_blockers(self.store.room, task.id, edit.blocked_by))
        if edit.inputs is not None:
            task = replace(task, inputs=_paths(self.project.path, "inputs", edit.inputs), missing=[])
        if edit.outputs is not None:
            task = replace(task, outputs=_paths(self.project.path, "outputs", edit.outputs))
        if edit.check:
            self.verifier.require_check(edit.check)
        if edit.check is not None:
            task = replace(task, check=edit.check or None)
        return replace(task, on_done=edit.on_done or task.on_done)


def with_reason(task: Task, reason: str) -> Task:
    return replace(task, reason=_text("reason", reason))


def with_note_for_next_owner(task: Task, writer: str, note: str) -> Task:
    """An agent's note goes into the description, since its next owner has only the brief to go by."""
    if writer == USER:
        notes = "\n\n".join(filter(None, [task.users_note, note.strip()]))
        return replace(task, users_note=_text("reason", notes), reason="")
    description = f"{task.description}\n\nAs it was handed out again, {writer} wrote: {note}"
    return replace(task, description=_text("description", description.strip()), reason="")


def _with_subject(task: Task, subject: str) -> Task:
    """A subject that does not fit on its line is kept whole in the description."""
    line = one_line(subject, SUBJECT_LIMIT)
    if not line:
        raise Refused("A task needs a subject")
    if line == subject.strip():
        return replace(task, subject=line)
    parts = [_text("subject", subject), task.description]
    return replace(task, subject=line, description="\n\n".join(filter(None, parts)))


def _text(field: str, text: str) -> str:
    if len(text) > TEXT_LIMIT:
        raise Refused(f"`{field}` is over {TEXT_LIMIT:,} characters. Put it in a file, and give its path")
    return text


def _owner(room: Room, caller: Caller, name: str) -> str | None:
    if not (name := name.strip().removeprefix("@")):
        return None
    if name in room.info.templates and name not in room.agents:
        raise Refused(f"{name} is a template. Start a worker from it first, or leave the owner out")
    agent = room.find_agent(name)
    if not agent.is_member or agent.role not in ("coordinator", "worker"):
        raise Refused(f"{name} takes no tasks from this list. Give it to the coordinator or a worker")
    if not caller.is_user and caller.key not in room.chain(agent.key):
        raise Refused(f"You can give tasks only to yourself and those below you, and {name} is not")
    return agent.key


def _blockers(room: Room, id: str, wanted: list[str]) -> list[str]:
    ids = _distinct("blocked_by", [blocker.strip().removeprefix("#") for blocker in wanted])
    for blocker in ids:
        if blocker not in room.tasks or room.tasks[blocker].team:
            raise Refused(f"There is no task {blocker!r} to wait for")
    if id in room.tasks:  # nothing waits for a new task yet
        graph = {task.id: task.blocked_by for task in room.tasks.values() if task.team is None}
        for blocker in ids:
            if path := path_between(graph, blocker, id):
                raise Refused(f"That would make a cycle: {' waits for '.join([id, *path])}")
    return ids


def _paths(project: Path, field: str, given: list[str]) -> list[str]:
    """Paths within the project are kept relative, so that they also hold in a worktree."""
    paths = []
    for text in _distinct(field, given):
        if not text.strip() or len(text) > 1_000 or "\n" in text or plain(text) != text:
            raise Refused(f"`{field}`: {one_line(repr(text), 80)} is not a path")
        paths.append(short(Path(os.path.normpath(text.strip())), project))
    return list(dict.fromkeys(paths))


def _distinct(field: str, items: list[str]) -> list[str]:
    if len(items) > LIST_LIMIT:
        raise Refused(f"`{field}` has over {LIST_LIMIT:,} entries")
    return list(dict.fromkeys(items))
