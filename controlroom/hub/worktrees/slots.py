"""What the journal knows of each slot.

Slots are in the state folder. Inside the project, a CLI could load its instruction files a second time.
"""

import asyncio
import itertools
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.model.notes import Note

SLOT_VARIABLE = "CONTROLROOM_SLOT"
_SLOTS = Note[dict[str, dict[str, Any]]]("slots")  # by root: the fields of a Slot


@dataclass(frozen=True, slots=True)
class Slot:
    root: str
    owner: str | None = None
    branch: str | None = None
    task: str | None = None  # the one that the branch is for
    ready: bool = False  # it is set up for its owner, and on that branch
    setup: str | None = None  # the command that has run there
    # The untracked files that the setup or a check left, with their times.
    leftovers: dict[str, int] = field(default_factory=dict, hash=False)


@dataclass
class Slots:
    store: Store
    project: Project
    # By agent: held while its slot changes branch.
    locks: dict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock), init=False)

    @property
    def folder(self) -> Path:
        return self.project.folder.resolve() / "worktrees"

    def all(self) -> list[Slot]:
        """Also those that a lost journal knew."""
        found = {str(root): Slot(str(root)) for root in sorted(self.folder.glob("slot-*"))}
        return list((found | {slot.root: slot for slot in self._known()}).values())

    def of_agent(self, agent: str) -> Slot | None:
        return next((slot for slot in self._known() if slot.owner == agent), None)

    def on_branch(self, branch: str | None) -> Slot | None:
        return next((slot for slot in self._known() if branch and slot.branch == branch), None)

    def new(self) -> Slot:
        used = {slot.root for slot in self.all()}
        roots = (str(self.folder / f"slot-{number}") for number in itertools.count(1))
        return Slot(next(root for root in roots if root not in used))

    def save(self, slot: Slot) -> Slot:
        self.store.remember(_SLOTS, {**(self.store.recall(_SLOTS) or {}), slot.root: asdict(slot)})
        return slot

    def _known(self) -> list[Slot]:
        return [Slot(**fields) for fields in (self.store.recall(_SLOTS) or {}).values()]


def variables(root: str | None) -> dict[str, str]:
    """What a program that runs in this slot is told of it. The hub's own worktree has the number 0."""
    if root is None:
        return {}
    _, dash, number = Path(root).name.partition("-")
    return {SLOT_VARIABLE: number if dash else "0"}
