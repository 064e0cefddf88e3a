"""Which instructions a Codex agent should have, and what its own answers show that it has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from controlroom.drivers import specialists
from controlroom.drivers.base import Launch
from controlroom.drivers.codex.command import MCP_SERVER
from controlroom.drivers.codex.notes import Notes
from controlroom.drivers.codex.rpc import Server
from controlroom.drivers.codex.settings import folders_down_to
from controlroom.drivers.codex.wire import Subscription
from controlroom.drivers.ports import Feed
from controlroom.model.text import one_line

_NAMES = ("AGENTS.override.md", "AGENTS.md")  # Codex takes the first that a folder has


@dataclass(frozen=True, slots=True)
class Instructions:
    """Codex cannot leave out one file. Where it must, it loads none and the others go with the brief."""

    excluded: list[str]
    given: list[str]

    @classmethod
    def for_launch(cls, feed: Feed, launch: Launch) -> Instructions:
        patterns = specialists.excluded_instructions(feed, launch, _NAMES)
        files = _files_down_to(Path(launch.cwd))
        excluded = [file for file in files if specialists.is_excluded(Path(file), patterns)]
        others = [file for file in files if file not in excluded]
        return cls(excluded, given=others if excluded else [])

    @property
    def text(self) -> str:
        return "".join(
            f"\n\n# From {file}\n\n{specialists.read_instructions(Path(file))}" for file in self.given
        )


def inherited(folder: Path, excluded: Sequence[str], home: Path) -> list[Path]:
    """The instruction files from above its folder that reach a specialist, outermost first.

    Codex looks no higher than the top of the checkout, so the user's `home` plays no part.
    """
    above = [Path(file) for file in _files_down_to(folder) if Path(file).parent != folder]
    return [file for file in above if not specialists.is_excluded(file, excluded)]


async def check(feed: Feed, server: Server, thread: Subscription, notes: Notes) -> None:
    agent, folder = feed.agent, Path(feed.agent.cwd)
    skills = (await server.call("skills/list", cwds=[thread.cwd]))["data"][0]
    servers = await server.list_all("mcpServerStatus/list", threadId=thread.thread.id, serverName=MCP_SERVER)
    seen = specialists.Context(
        cwd=thread.cwd,
        instructions=[*thread.instruction_sources, *notes.given.splitlines()],
        skills=[skill["name"] for skill in skills["skills"] if skill["enabled"]],
        tools=any(each["name"] == MCP_SERVER and each["tools"] for each in servers),
    )
    wanted = specialists.Context(cwd=agent.cwd, excluded=notes.excluded.splitlines())
    faults = []
    if agent.specialist:
        wanted.skills = [
            each["name"] for each in skills["skills"] if Path(each["path"]).is_relative_to(folder)
        ]
        broken = [error for error in skills["errors"] if Path(error["path"]).is_relative_to(folder)]
        faults = [f"{error['path']} was not loaded ({one_line(error['message'])})" for error in broken]
        if own := _file_in(folder):
            wanted.instructions = [] if own in wanted.excluded else [own]
        elif (folder / "CLAUDE.md").exists() and str(folder / "CLAUDE.md") not in thread.instruction_sources:
            faults.append("its folder has only a CLAUDE.md, and Codex reads AGENTS.md")
    specialists.check(feed, wanted, seen, also=faults)


def _files_down_to(folder: Path) -> list[str]:
    return [file for file in map(_file_in, folders_down_to(folder)) if file]


def _file_in(folder: Path) -> str | None:
    """The instruction file that Codex takes from a folder."""
    return next(
        (str(folder / name) for name in _NAMES if specialists.read_instructions(folder / name).strip()), None
    )
