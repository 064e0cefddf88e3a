"""The files of a native team: its roster, inboxes and tasks."""

import json
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from controlroom.drivers.claude.formats import Format, NotUnderstood
from controlroom.host.processes import Process
from controlroom.model.text import one_line

LEAD = "team-lead"
SIZE_LIMIT = 64 << 20
_ORDINARY = re.compile(r"[\w.@-]{1,200}", re.ASCII)


class Broken(Exception):
    """A file or an entry that cannot be used. The message says why."""


class Unreadable(Broken):
    """Not a file of the expected kind at all, as opposed to one with a field that is not understood."""


class Torn(Unreadable):
    """Not whole JSON, as for a moment while the CLI writes it."""


def safe_name(name: str) -> str:
    """A name that can be part of an agent's key."""
    return name if _ORDINARY.fullmatch(name) else one_line(name, 200).replace("/", "-")


def _made_safe(value: object) -> object:
    return safe_name(value) if isinstance(value, str) else value


Name = Annotated[str, BeforeValidator(_made_safe), Field(min_length=1)]


class _Loose(Format):
    """Takes a number for an id, and null for a field that is left out."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


class Member(_Loose):
    name: Name
    agent_id: str = ""
    agent_type: str = ""
    model: str | None = None
    cwd: str = ""
    joined_at: float = 0  # milliseconds
    tmux_pane_id: str = ""
    backend_type: str = ""
    is_active: bool | None = None

    @property
    def in_process(self) -> bool:
        return "in-process" in (self.backend_type, self.tmux_pane_id)


class LeadProcess(_Loose):
    pid: int
    proc_start: str | None = None
    claimed_at: float = 0  # milliseconds

    def matches(self, pid: int, proc_start: str | None) -> bool:
        return self.pid == pid and (self.proc_start == proc_start or None in (self.proc_start, proc_start))

    def process(self) -> Process | None:
        """The lead, if it still runs. A later process that was given its id is not taken for it."""
        found = Process.find(self.pid)
        if found is None:
            return None
        if sys.platform == "linux":
            return found if self.proc_start == str(int(found.started)) else None
        # Elsewhere procStart is a date in words. The lead was running when it claimed the team.
        return found if found.started <= self.claimed_at / 1000 + 1 else None


class Config(_Loose):
    description: str = ""
    created_at: float = 0  # milliseconds
    lead_agent_id: str = ""
    lead_session_id: str = ""  # stale after /clear
    lead_process: LeadProcess | None = None
    members: list[Member] = Field(default_factory=list)
    faults: list[str] = Field(default_factory=list)  # ours: why some members or fields were left out

    @property
    def lead(self) -> Member | None:
        by_id = (m for m in self.members if m.agent_id and m.agent_id == self.lead_agent_id)
        return next(by_id, None) or next((m for m in self.members if m.name == LEAD), None)

    @property
    def teammates(self) -> list[Member]:
        lead = self.lead
        return [member for member in self.members if member is not lead]

    @property
    def cwd(self) -> str:
        return next((m.cwd for m in (self.lead, *self.members) if m and m.cwd), "")


class Letter(_Loose):
    """One entry of an inbox. The file's name says whom it is for."""

    sender: Name = Field(alias="from")
    text: str = Field(strict=True)
    summary: str = ""
    timestamp: datetime | None = None
    read: bool | None = None
    msg_id: str = ""


class NativeTask(_Loose):
    subject: str
    description: str = ""
    status: Literal["pending", "in_progress", "completed", "deleted"]
    owner: Annotated[str, BeforeValidator(_made_safe)] = ""
    blocked_by: list[str] = Field(default_factory=list)
    blocks: list[str] = Field(default_factory=list)
    metadata: dict[str, object] = Field(default_factory=dict)

    @property
    def hidden(self) -> bool:
        return bool(self.metadata.get("_internal")) or self.status == "deleted"

    @property
    def outputs(self) -> list[str]:
        named = self.metadata.get("outputs")
        listed = named if isinstance(named, list) else [named]
        return [path for path in listed if path and isinstance(path, str)]

    @property
    def check(self) -> str | None:
        named = self.metadata.get("check")
        return named if named and isinstance(named, str) else None


class Meta(_Loose):
    """The file beside a subagent's transcript."""

    name: str = ""
    team_name: str = ""
    task_kind: str = ""


def load(path: Path) -> object:
    """A file's JSON value. Raises FileNotFoundError, Torn or Broken."""
    try:
        found = path.stat()
        if found.st_size > SIZE_LIMIT or not stat.S_ISREG(found.st_mode):
            raise Unreadable(f"it is not a regular file of at most {SIZE_LIMIT >> 20} MB")
        return json.loads(path.read_bytes())
    except FileNotFoundError, NotADirectoryError:
        raise FileNotFoundError(path) from None
    except OSError as error:
        raise Unreadable(f"it could not be opened: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise Torn(f"it is not valid JSON: {error}") from None


def parse[Model: Format](kind: type[Model], value: object) -> Model:
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        if not isinstance(value, dict):
            raise Unreadable("it is not an object") from None
        raise Broken(str(NotUnderstood(error))) from None


def read_config(path: Path) -> Config:
    value = load(path)
    listed = (value.get("members") or []) if isinstance(value, dict) else None
    if not isinstance(value, dict) or not isinstance(listed, list):
        raise Unreadable("it is not an object with a list of members")
    members, faults = {}, []
    for number, entry in enumerate(listed, 1):
        try:
            member = parse(Member, entry)
            members[member.name] = member
        except Broken as error:
            faults.append(f"member {number}: {error}")
    sound = {}
    for key in sorted(value.keys() - {"members", "faults"}):
        try:
            parse(Config, {key: value[key]})
            sound[key] = value[key]
        except Broken as error:
            faults.append(str(error))
    return parse(Config, sound | {"members": list(members.values()), "faults": faults})


def read_inbox(path: Path) -> list[object]:
    """An inbox's entries, each still to be parsed as a `Letter`, so that a broken one hides no other."""
    if not isinstance(entries := load(path), list):
        raise Unreadable("it is not a list")
    return entries


def read_task(path: Path) -> NativeTask:
    return parse(NativeTask, load(path))


def is_data(path: Path) -> bool:
    """Whether a name in a folder of tasks or inboxes is one, and not a lock or a draft."""
    return path.suffix == ".json" and not path.name.startswith(".") and ".tmp." not in path.name


def listing(folder: Path) -> list[Path]:
    """What a folder holds, if it can be read."""
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def team_names(home: Path) -> list[str]:
    return sorted(f.name for f in listing(home / "teams") if is_team_name(f.name) and f.is_dir())


def is_team_name(name: str) -> bool:
    return bool(name) and name == safe_name(name) and name[0] != "." and ".deleted-" not in name


def team_of(session: str) -> str:
    """The name of the team that a session begins, or is resumed with."""
    return f"session-{session[:8]}"


def config_path(home: Path, team: str) -> Path:
    return home / "teams" / team / "config.json"


def inbox_path(home: Path, team: str, member: str) -> Path:
    return home / "teams" / team / "inboxes" / f"{file_name(member)}.json"


def file_name(name: str) -> str:
    """A name as the CLI spells it in a path."""
    return re.sub(r"[^a-zA-Z0-9_-]", "-", name)


def task_folder(home: Path, team: str) -> Path:
    """Where a team's tasks are. After /clear and --resume that is under an earlier team's name."""
    own = home / "tasks" / team
    with suppress(OSError, ValueError):
        name = (own / ".session-list").read_text(encoding="utf-8-sig").strip()
        if is_team_name(name):
            return own.with_name(name)
    return own


def later_sessions(home: Path, team: str) -> Iterator[str]:
    """The first characters of the id of each session that /clear began for a team's lead."""
    for folder in listing(home / "tasks"):
        if folder.name != team and task_folder(home, folder.name).name == team:
            yield folder.name.removeprefix("session-")
