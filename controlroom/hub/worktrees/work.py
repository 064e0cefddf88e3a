"""Finding out what a slot holds that the target does not. Every function here blocks."""

import filecmp
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from controlroom.errors import Refused
from controlroom.host.git import Checkout, readable
from controlroom.host.outputs import BY_PRODUCTS
from controlroom.hub.worktrees.slots import Slot
from controlroom.model.summary import counted
from controlroom.model.text import one_line

LISTED_FILES = 30
LABELS = ("Commits ahead", "Changed files", "Worktree trouble")


@dataclass(frozen=True, slots=True)
class Work:
    ahead: int
    uncommitted: dict[str, bool]
    under_way: str | None
    ignored_outputs: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.ahead or self.uncommitted or self.under_way or self.ignored_outputs)

    def __str__(self) -> str:
        parts = [
            counted(self.ahead, "unmerged commit"),
            counted(len(self.uncommitted), "uncommitted file"),
            self.under_way and f"an unfinished {self.under_way}",
            self.ignored_outputs and f"{_some(self.ignored_outputs)}, which a task wrote and git ignores",
        ]
        return ", ".join(str(part) for part in parts if part)


def _some(paths: Sequence[str]) -> str:
    first = one_line(readable(paths[0]))
    return f"{first} and {len(paths) - 1} more" if paths[1:] else first


def uncommitted(tree: Checkout, slot: Slot) -> dict[str, bool]:
    """Each path that the agent has changed, and whether it is untracked."""
    return {
        path: new
        for path, new in tree.uncommitted().items()
        if not (new and slot.leftovers.get(path) == _written(tree.root / path))
    }


def untracked(tree: Checkout) -> dict[str, int]:
    """Each untracked file, with the time at which it was written."""
    changed = tree.uncommitted()
    return {path: _written(tree.root / path) for path, new in changed.items() if new and path[-1] != "/"}


def survey(tree: Checkout, head: str, slot: Slot) -> Work:
    tips = {tree.commit(), tree.tip(slot.branch or "")}
    ahead = max((tree.unmerged(tip, head) for tip in tips if tip), default=0)
    return Work(ahead, uncommitted(tree, slot), tree.under_way())


def all_work(main: Checkout, head: str, slot: Slot, outputs: Sequence[Path]) -> Work:
    """Also the outputs that git ignores. No merge brings them along, and a new owner would overwrite them."""
    tree = main.linked(Path(slot.root))
    ignored = ignored_outputs(main, tree, outputs)
    only_here = [name for name in ignored if not _same(tree.root / name, main.root / name)]
    return replace(survey(tree, head, slot), ignored_outputs=only_here)


def ignored_outputs(main: Checkout, tree: Checkout, outputs: Sequence[Path]) -> list[str]:
    """The ignored files that a worktree has for these outputs, which are given as paths in the project."""
    found = set()
    for output in outputs:
        if not output.is_relative_to(main.root):
            continue
        inside = output.relative_to(main.root)
        if not (tree.root / inside).exists():
            continue
        for name in tree.ignored(str(inside)):
            if BY_PRODUCTS.isdisjoint(Path(name).parts[len(inside.parts) :]):
                found.add(name)
    return sorted(found)


def details(main: Checkout, head: str, slot: Slot) -> dict[str, str | None]:
    """The lines for its owner's details."""
    tree = main.linked(Path(slot.root))
    work, on = survey(tree, head, slot), tree.branch()
    files = sorted({*work.uncommitted, *(tree.changed(head) if work.ahead else ())})
    lines = [f"{path} (uncommitted)" if path in work.uncommitted else path for path in files[:LISTED_FILES]]
    if len(files) > LISTED_FILES:
        lines.append(f"and {len(files) - LISTED_FILES} more")
    strayed = None if on == slot.branch else f"it is on {on or 'no branch'}, not on {slot.branch}"
    return dict(zip(LABELS, (str(work.ahead), readable("\n".join(lines)) or "none", strayed), strict=True))


def trouble(error: Refused) -> dict[str, str | None]:
    return dict(zip(LABELS, (None, None, str(error)), strict=True))


def _same(one: Path, other: Path) -> bool:
    with suppress(OSError):
        return filecmp.cmp(one, other, shallow=False)
    return False


def _written(path: Path) -> int:
    with suppress(OSError):
        return path.lstat().st_mtime_ns
    return 0
