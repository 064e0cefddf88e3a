"""Which instruction files, skills and commands a Claude Code agent should have."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from controlroom.drivers import specialists
from controlroom.drivers.base import Launch
from controlroom.drivers.claude import imports
from controlroom.drivers.ports import Feed
from controlroom.drivers.specialists import Context, read_instructions

SHARED_FILE = "AGENTS.md"
_UNLISTED = re.compile(r"^(disable-model-invocation:\s*\W?true|paths:)", re.MULTILINE)


def expect(feed: Feed, launch: Launch) -> Context:
    excluded = specialists.excluded_instructions(feed, launch, imports.CLAUDE_FILES)
    wanted = Context(cwd=launch.cwd, excluded=excluded)
    if not feed.agent.specialist:
        return wanted
    cwd, home = specialists.real(launch.cwd), Path(launch.env.get("HOME", "/"))
    wanted.instructions = [str(file) for file in _without(excluded, imports.claude_files(cwd))]
    wanted.skills = _skills(cwd / ".claude")
    carried: list[Path] = []
    for folder in specialists.others_folders(feed, launch.cwd):
        carried += _shared(folder, excluded, home)
    # The CLI reads AGENTS.md only where it finds no CLAUDE.md at all, so a parent's hides a specialist's own.
    if not wanted.instructions and any(map(imports.claude_files, cwd.parents)):
        carried += _inside(cwd, [cwd / SHARED_FILE])
    wanted.carried = [str(file) for file in _without(excluded, carried)]
    return wanted


def inherited(folder: Path, excluded: Sequence[str], home: Path) -> list[Path]:
    """The instruction files from above its folder that reach a specialist, outermost first."""
    folder = specialists.real(folder)
    # The user's own ~/.claude/CLAUDE.md does not keep the CLI from falling back on AGENTS.md.
    found = [file for each in (folder, *folder.parents) for file in imports.claude_files(each)]
    falls_back = all(file.parent == home / ".claude" for file in found)
    files: list[Path] = []
    for parent in reversed(folder.parents):
        own = imports.claude_files(parent)
        if falls_back and (parent / SHARED_FILE).is_file():
            own.append(parent / SHARED_FILE)
        for file in _without(excluded, own):
            files += [file, *_imported_by(file, home)]
        files += _shared(parent, excluded, home)
        files += sorted(parent.glob(".claude/rules/**/*.md"))
    return _without(excluded, files)


def _without(excluded: Sequence[str], files: list[Path]) -> list[Path]:
    return [file for file in dict.fromkeys(files) if not specialists.is_excluded(file, excluded)]


def _imported_by(file: Path, home: Path) -> list[Path]:
    return sorted(path for path in imports.reached([file], home) - {file.resolve()} if path.is_file())


def _shared(folder: Path, excluded: Sequence[str], home: Path) -> Iterator[Path]:
    """The shared rules in a parent folder that the CLI would not give a specialist without help."""
    for file in imports.claude_files(folder):
        imported = _imported_by(file, home)
        if specialists.is_excluded(file, excluded):
            yield from _inside(folder, [folder / SHARED_FILE, *imported])
        elif imported and _inside(folder, imported) == imported:
            # An import from above its own folder would stop the specialist at a dialog.
            yield from _inside(folder, [file, *imported])


def _inside(folder: Path, files: list[Path]) -> list[Path]:
    """Whether to load a file from outside the project is the CLI's to ask, so none of those is carried."""
    real = (file.resolve() for file in files)
    return [file for file in real if file.is_file() and file.is_relative_to(folder.resolve())]


def _skills(folder: Path) -> list[str]:
    """The names under which the CLI lists a folder's skills and commands to the model."""
    files = {file.parent.name: file for file in folder.glob("skills/*/SKILL.md")}
    commands = folder / "commands"
    for file in commands.rglob("*.md"):
        parts = file.relative_to(commands).with_suffix("").parts
        files[":".join(parts)] = file
    return sorted(name for name, file in files.items() if not _UNLISTED.search(read_instructions(file)))
