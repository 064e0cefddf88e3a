"""The project's native teams: whether they formed, and whether their mail can arrive."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from controlroom.drivers.claude import registry, transcript
from controlroom.drivers.claude.checks import flags
from controlroom.drivers.claude.checks.seats import Seat, folders_of
from controlroom.drivers.claude.home import claude_home
from controlroom.drivers.claude.teams import files, panes
from controlroom.drivers.findings import Finding, Severity
from controlroom.drivers.survey import Survey
from controlroom.host import edits, paths, processes

SPAWN_SECONDS = 3  # a teammate is listed a moment before its process exists


@dataclass(frozen=True, slots=True)
class Team:
    name: str
    file: Path
    config: files.Config
    lead: registry.Session | None  # while it runs


def check_teams(survey: Survey, seats: list[Seat]) -> Iterator[Finding]:
    home = claude_home(survey.env)
    sessions = registry.running(home)
    teams = _teams(survey, sessions)
    yield from _misplaced(survey, folders_of(seats), home)
    for session in sessions:
        if session.cwd and paths.belongs_to(survey.project, Path(session.cwd)):
            team = next((team for team in teams if team.lead is session), None)
            yield from _without_teammates(seats[0], home, session, team)
    for team in teams:
        yield from _gone_members(home, team)
        yield from _mailboxes(team)


def teammates(survey: Survey) -> list[files.Member]:
    """Those of the project's teams whose lead still runs."""
    teams = _teams(survey, registry.running(claude_home(survey.env)))
    return [member for team in teams if team.lead for member in team.config.teammates]


def _teams(survey: Survey, sessions: list[registry.Session]) -> list[Team]:
    home, found = claude_home(survey.env), []
    for name in files.team_names(home):
        with suppress(FileNotFoundError, files.Broken):
            config = files.read_config(file := files.config_path(home, name))
            if config.cwd and paths.belongs_to(survey.project, Path(config.cwd)):
                found.append(Team(name, file, config, next((s for s in sessions if _leads(s, config)), None)))
    return found


def _leads(session: registry.Session, config: files.Config) -> bool:
    if config.lead_process and config.lead_process.matches(session.pid, session.proc_start):
        return True
    return session.session_id == config.lead_session_id


def _misplaced(survey: Survey, folders: list[Path], home: Path) -> Iterator[Finding]:
    for folder in (folder / ".claude" for folder in folders):
        if os.path.realpath(folder) == os.path.realpath(home):
            continue
        patterns = ("team.json", "teams.json", "teams/*.json", "teams/*/config.json")
        for file in sorted(file for pattern in patterns for file in folder.glob(pattern)):
            message = (
                f"Claude Code reads no team file from a project; it keeps its own in {survey.show(home)}"
            )
            fix = f"Define the roles in {paths.CONFIG_NAME} or .claude/agents, and remove this file"
            yield Finding("project_team_config", "warning", file, message, fix)


def _without_teammates(
    seat: Seat, home: Path, session: registry.Session, team: Team | None
) -> Iterator[Finding]:
    who = f"{session.name or 'A session'} (process {session.pid})"
    started = _started(home, session)
    if session.entrypoint.startswith("sdk"):
        if flags.on_with(seat, processes.environment(session.pid)):
            # Giving an agent a name is how a lead asks for a teammate.
            named = ", ".join(meta.name for meta in started if meta.name)
            severity: Severity = "warning" if named else "info"
            message = f"{who} is non-interactive, so it forms no team"
            if named:
                message += f": {named} ran as a subagent"
            yield Finding(
                "team_not_formed", severity, None, message, "Start the lead in a terminal, without -p"
            )
    elif team and started and not _ever_had_teammates(team, started):
        message = f"{who} has Agent Teams on, but has started only subagents"
        fix = "If you meant a team, ask it for teammates and give each a name"
        yield Finding("team_not_formed", "info", team.file, message, fix)


def _started(home: Path, session: registry.Session) -> list[files.Meta]:
    folder = transcript.locate(home, session.cwd, session.session_id).with_suffix("") / "subagents"
    found = []
    for path in sorted(folder.glob("*.meta.json")):
        with suppress(FileNotFoundError, files.Broken):
            found.append(files.parse(files.Meta, files.load(path)))
    return found


def _ever_had_teammates(team: Team, started: list[files.Meta]) -> bool:
    """One that has left is no longer listed, but its inbox stays."""
    inboxes = (path.stem for path in files.listing(team.file.with_name("inboxes")) if files.is_data(path))
    return bool(team.config.teammates or set(inboxes) - {files.LEAD} or any(m.team_name for m in started))


def _gone_members(home: Path, team: Team) -> Iterator[Finding]:
    members = team.config.teammates
    if not team.lead:
        if members:
            message = f"The lead of {team.name} has ended. Resuming it does not bring back {_names(members)}"
            fix = "After a resume, ask the lead to spawn new teammates"
            yield Finding("team_not_formed", "info", team.file, message, fix)
        return
    alive = panes.teammate_processes(home) if any(not member.in_process for member in members) else {}
    before_resume = [m for m in members if m.in_process and 0 < m.joined_at < team.lead.started_at]
    settled = (time.time() - SPAWN_SECONDS) * 1000
    ended = [m for m in members if not m.in_process and m.agent_id not in alive and m.joined_at < settled]
    for gone, why in ((before_resume, "did not survive the lead's resume"), (ended, "no longer runs")):
        if gone:
            message = f"{team.name} still lists {_names(gone)}, which {why}; messages to it seem to succeed"
            fix = "Ask the lead to stop it (TaskStop) and spawn a new teammate"
            yield Finding("team_not_formed", "warning", team.file, message, fix)


def _names(members: list[files.Member]) -> str:
    return ", ".join(member.name for member in members)


def _mailboxes(team: Team) -> Iterator[Finding]:
    folder = team.file.with_name("inboxes")
    holder = folder if os.path.lexists(folder) else folder.parent
    if not os.path.isdir(holder) or not edits.writable(holder):
        message = f"The inboxes of {team.name} cannot be written, so every message fails"
        yield Finding("mailbox", "error", holder, message, "Make this a folder that you can write to")
    for inbox in sorted(filter(files.is_data, files.listing(folder))):
        about = f"The inbox of {inbox.stem} in {team.name}"
        try:
            entries = files.read_inbox(inbox)
        except FileNotFoundError:
            continue
        except files.Broken as error:
            message = f"{about} cannot be read, so its mail is not delivered: {error}"
            yield Finding("mailbox", "error", inbox, message, "Save what matters from it, then delete it")
            continue
        if not edits.writable(inbox):
            yield Finding(
                "mailbox", "error", inbox, f"{about} is read-only", "Give yourself write permission"
            )
        faults = [f"entry {number}: {fault}" for number, fault in enumerate(map(_fault, entries), 1) if fault]
        if faults:
            message = f"{about} holds mail that Claude Code drops undelivered ({'; '.join(faults[:3])})"
            fix = 'Whatever wrote it must give "from", "text" and "timestamp" as text, and "read": false'
            yield Finding("mailbox", "warning", inbox, message, fix)


def _fault(entry: object) -> str | None:
    try:
        letter = files.parse(files.Letter, entry)
    except files.Broken as error:
        return str(error)
    return (
        'it has neither "timestamp" nor "read"' if letter.timestamp is None and letter.read is None else None
    )
