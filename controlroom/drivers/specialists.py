"""Making sure that an agent with a folder of its own is itself, whichever CLI it runs."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from controlroom.drivers.base import Launch
from controlroom.drivers.ports import Feed
from controlroom.model.records import Agent, Alert
from controlroom.model.room import Room

CODE = "wrong_context"


@dataclass(slots=True, kw_only=True)
class Context:
    """What an agent should have, or what its CLI shows that it has. None is what is not known yet."""

    cwd: str | None = None
    instructions: list[str] | None = None  # absolute paths
    skills: list[str] | None = None  # and commands
    hooks: bool | None = None
    tools: bool | None = None
    excluded: list[str] = field(default_factory=list)  # instructions that it must not load
    carried: list[str] = field(default_factory=list)  # instructions that reach it through its brief


def read_instructions(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def as_on_disk(path: str | Path) -> Path:
    """A path in the disk's own spelling. On a disk that ignores case, other spellings open it too."""
    spelled = Path()
    for part in Path(path).parts:
        spelled /= _entry(spelled, part)
    return spelled


def _entry(folder: Path, name: str) -> str:
    """What a folder's listing calls the entry that this name opens."""
    if os.path.isabs(name) or not os.path.lexists(folder / name):
        return name
    try:
        listed = os.listdir(folder)
    except OSError:
        return name
    if name in listed:
        return name
    return next((each for each in listed if _folded(each) == _folded(name)), name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def real(path: str | Path) -> Path:
    """The one path that every link to a file, and every spelling of it, comes to."""
    return as_on_disk(os.path.realpath(path))


def is_excluded(file: Path, excluded: Iterable[str]) -> bool:
    """Whether one of these paths or globs means that file."""
    return any(fnmatch(str(file), each) or real(each) == real(file) for each in excluded)


def others_folders(feed: Feed, cwd: str) -> list[Path]:
    """The folders above a specialist's in which another agent works, outermost first."""
    agent = feed.agent
    if not agent.specialist:
        return []
    folders = [feed.port.project, agent.worktree, *(each.cwd for each in feed.port.room.agents.values())]
    taken = {real(folder) for folder in set(folders) if folder}
    return [folder for folder in reversed(real(cwd).parents) if folder in taken]


def excluded_instructions(feed: Feed, launch: Launch, names: Sequence[str]) -> list[str]:
    """What the config excludes, spelled as the CLI will spell it. `names` are those that it looks for."""
    excluded = []
    for given in launch.exclude_instructions or []:
        file = as_on_disk(given)
        looked_for = (file.parent / name for name in names)
        excluded.append(str(next((each for each in looked_for if as_on_disk(each) == file), file)))
    return excluded


def check(feed: Feed, wanted: Context, seen: Context, *, also: Sequence[str] = ()) -> None:
    """Shows what an agent has in its details, and raises or clears its `wrong_context` alert."""
    agent = feed.agent

    def listed(paths: Iterable[str]) -> str:
        return ", ".join(os.path.relpath(path, wanted.cwd) for path in paths)

    faults = list(also)
    if seen.cwd and wanted.cwd and real(seen.cwd) != real(wanted.cwd):
        faults.append(f"it runs in {seen.cwd}, not in {wanted.cwd}")
    if seen.instructions is not None:
        loaded = set(map(real, seen.instructions))
        feed.detail("Instructions", listed([*wanted.carried, *seen.instructions]) or "none")
        feed.detail("Left out", listed(wanted.excluded) or None)
        if missing := [path for path in wanted.instructions or [] if real(path) not in loaded]:
            faults.append(f"it did not load its {listed(missing)}; look for a setting that excludes it")
        if foreign := [path for path in wanted.excluded if real(path) in loaded]:
            faults.append(f"it loaded {listed(foreign)}, which is not meant for it")
    if seen.skills is not None:
        own = [name for name in wanted.skills or [] if name in seen.skills]
        others = len(seen.skills) - len(own)
        feed.detail("Skills", f"{', '.join(own)} and {others} more" if own else f"{others}, none of its own")
        if missing := [name for name in wanted.skills or [] if name not in own]:
            faults.append(f"it lacks its skills or commands {', '.join(missing)}")
    if seen.hooks is False:
        faults.append("controlroom's hooks do not run; look for disableAllHooks in its settings")
    if seen.tools is False:
        faults.append("it has not listed controlroom's tools; look for a setting that blocks MCP servers")
    feed.detail("Context check", "; ".join(faults) or "passed")
    if faults:
        message = f"{agent.name} has the wrong context: {'; '.join(faults)}"
        feed.port.alert(Alert(code=CODE, message=message, agent=agent.key))
    else:
        feed.port.clear(CODE, agent.key)


def named(room: Room, names: Iterable[str]) -> Agent | None:
    """The specialist that one of these names means, in any letter case."""
    wanted = {name.casefold() for name in names}
    return next((a for a in room.agents.values() if a.specialist and a.name.casefold() in wanted), None)


def refuse_stand_in(feed: Feed, names: Iterable[str]) -> str | None:
    """What to tell an agent that starts a subagent or teammate under a specialist's name."""
    if (specialist := named(feed.port.room, names)) is None:
        return None
    return (
        f"{specialist.name} is a specialist with its own folder, instructions and skills, and an agent "
        f"started this way would have yours instead. Give it the work with controlroom's send_message "
        f'(to="{specialist.name}") or create_task (owner="{specialist.name}").'
    )
