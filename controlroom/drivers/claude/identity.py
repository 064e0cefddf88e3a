"""Which instruction files, skills and commands a Claude Code agent should have."""

import re
from pathlib import Path

from controlroom.drivers import specialists
from controlroom.drivers.base import Launch
from controlroom.drivers.ports import Feed
from controlroom.drivers.specialists import Context, read_instructions

OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
SHARED_FILE = "AGENTS.md"
_UNLISTED = re.compile(r"^(disable-model-invocation:\s*\W?true|paths:)", re.MULTILINE)


def expect(feed: Feed, launch: Launch) -> Context:
    cwd = Path(launch.cwd)
    excluded = specialists.excluded_instructions(feed, launch, OWN_FILES)
    if launch.exclude_instructions is None:
        # An import from above its own folder would stop it at a dialog, and `carried` brings that file.
        above = (folder / "CLAUDE.md" for folder in specialists.others_folders(feed, launch.cwd))
        excluded += [str(file) for file in above if read_instructions(file).strip() == f"@{SHARED_FILE}"]
    wanted = Context(cwd=launch.cwd, excluded=excluded)
    if feed.agent.specialist:
        own = [str(cwd / name) for name in OWN_FILES if read_instructions(cwd / name).strip()]
        wanted.instructions = [path for path in own if path not in excluded]
        wanted.skills = _skills(cwd / ".claude")
    return wanted


def carried(feed: Feed, wanted: Context) -> list[Path]:
    """The AGENTS.md files that must reach it through its brief.

    The CLI reads them only where it finds no CLAUDE.md at all. So a parent's hides a specialist's own, and
    the project's shared rules are lost with an excluded CLAUDE.md that imported them.
    """
    cwd = Path(wanted.cwd or "")
    files = [
        folder / SHARED_FILE
        for folder in reversed(cwd.parents)
        if any(str(folder / name) in wanted.excluded for name in OWN_FILES)
    ]
    hidden = any((folder / "CLAUDE.md").exists() for folder in cwd.parents)
    if feed.agent.specialist and not wanted.instructions and hidden:
        files.append(cwd / SHARED_FILE)
    return [file for file in files if file.is_file() and str(file) not in wanted.excluded]


def _skills(folder: Path) -> list[str]:
    """The names under which the CLI lists a folder's skills and commands to the model."""
    files = {file.parent.name: file for file in folder.glob("skills/*/SKILL.md")}
    commands = folder / "commands"
    files |= {":".join(f.relative_to(commands).with_suffix("").parts): f for f in commands.rglob("*.md")}
    return sorted(name for name, file in files.items() if not _UNLISTED.search(read_instructions(file)))
