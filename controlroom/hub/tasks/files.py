"""Where a task's inputs and outputs are, and whether they are there.

What reads the outputs goes through hub/storage/slow.py, so it is for steps that can be run again.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host import outputs as disk
from controlroom.hub.project import Project
from controlroom.hub.storage import slow
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note
from controlroom.model.records import Task

_SNAPSHOT = Note[str]("snapshot")


@dataclass
class TaskFiles:
    store: Store
    project: Project

    def root_of(self, task: Task) -> Path:
        """What a task's paths and its check are relative to: the project, or its owner's copy of it."""
        agents = self.store.room.agents
        agent = agents.get(task.owner or "")
        if task.team:
            agent = next((a for a in agents.values() if a.leads == task.team), agent)
        if agent and not agent.is_member and agent.cwd:
            return Path(agent.cwd)
        if agent is None or not agent.worktree:
            return self.project.path
        with suppress(Refused):
            folder = self.project.folder_of(self.project.spec(agent))
            return _full(Path(agent.cwd), os.path.relpath(self.project.path, folder))
        return Path(agent.worktree)

    def outputs(self, task: Task) -> list[str]:
        root = self.root_of(task)
        return [str(_full(root, path)) for path in task.outputs]

    def inputs(self, task: Task) -> list[str]:
        """Its blockers' outputs, then its own inputs. What its worktree lacks comes from the project."""
        root = self.root_of(task)
        found: list[Path] = []
        handed_on = set()
        for blocker in self.store.room.blockers(task):
            comes_along = bool(blocker.into) and self._has_worktree(task.owner)
            if comes_along:  # in its branch, once that is checked out
                roots = [root]
            elif blocker.merge == "merged":
                roots = [self.project.path, self.root_of(blocker)]
            else:
                roots = [self.root_of(blocker), self.project.path]
            # The user can accept a task without its outputs, and means the next one to start all the same.
            required = blocker.verified and blocker.merge != "dropped" and not comes_along
            for path in blocker.outputs:
                place = _first_with(roots, path)
                if place or required:
                    found.append(place or _full(self.project.path, path))
                if place or required or comes_along:
                    handed_on.add(path)
        own = [path for path in task.inputs if path not in handed_on]
        found += [_first_with([root], path) or _full(self.project.path, path) for path in own]
        return list(dict.fromkeys(map(str, found)))

    def missing_inputs(self, task: Task, owner: str | None = None) -> list[str]:
        return [
            path for path in self.inputs(replace(task, owner=owner or task.owner)) if not os.path.exists(path)
        ]

    def _has_worktree(self, owner: str | None) -> bool:
        """Also if it gets one only as it starts."""
        agent = self.store.room.agents.get(owner or "")
        with suppress(Refused):
            return agent is not None and (bool(agent.worktree) or self.project.spec(agent).worktree)
        return False

    def faults(self, task: Task) -> list[str]:
        """What is wrong with each output that does not count."""
        self.note_outputs(task, late=True)
        expected = []
        for output, path in zip(task.outputs, self.outputs(task), strict=True):
            saved = self.store.logged(self._snapshot_key(task, output))
            expected.append(disk.Output(path, saved[0] if saved else ""))
        return slow.result_of(disk.faults, tuple(expected)) if expected else []

    def state_of_outputs(self, task: Task) -> str:
        return slow.result_of(disk.state_of, tuple(self.outputs(task))) if task.outputs else ""

    def note_outputs(self, task: Task, *, late: bool) -> Task:
        """Journals the state of each output for which that is not yet done, for `faults` to compare with.

        It is `late` if the owner may already have worked on them.
        """
        present: dict[Note[str], str] = {}
        for output, path in zip(task.outputs, self.outputs(task), strict=True):
            key = self._snapshot_key(task, output)
            if path in task.absent or not os.path.exists(path):
                self.store.once(key, "")
            elif not self.store.logged(key):
                present[key] = path
        if present:
            snapshots = slow.result_of(
                disk.snapshots, tuple(present.values()), _handed_out(task) if late else None
            )
            for key, snapshot in zip(present, snapshots, strict=True):
                self.store.once(key, snapshot)
        return replace(task, noted=task.outputs)

    def _snapshot_key(self, task: Task, output: str) -> Note[str]:
        """A task that is handed out again keeps its snapshots, unless it goes to another working tree."""
        tree, owner = task.branch, self.store.room.agents.get(task.owner or "")
        if owner and owner.worktree and task.first_dispatched_at is None:
            tree = owner.worktree
        return _SNAPSHOT.of(f"{task.key}:{_handed_out(task)}:{tree}:{output}")


def _handed_out(task: Task) -> float:
    return task.first_dispatched_at or task.created_at


def _first_with(roots: list[Path], path: str) -> Path | None:
    return next((_full(root, path) for root in roots if os.path.exists(_full(root, path))), None)


def _full(root: Path, path: str) -> Path:
    return Path(os.path.normpath(root / os.path.expanduser(path)))
