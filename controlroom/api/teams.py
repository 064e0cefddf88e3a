"""Requests about agents that controlroom did not start: native teams, and adoption."""

from typing import Literal, TypedDict

from controlroom.api.request import Request

AdoptedRole = Literal["coordinator", "worker", "main"]


class TeamRow(TypedDict):
    name: str
    live: bool
    members: int
    cwd: str | None


class Teams(Request[list[TeamRow]], who="anyone"):
    """The native teams that can be opened, live or left over."""


class OpenTeam(Request[None], who="anyone", checked=False):
    """Brings a native team into the room, unless only its history is left and already here."""

    name: str | None


class ManageTeam(Request[None], who="user"):
    """Lets the rules start the ready tasks of a watched team, and shut down its finished teammates."""

    team: str
    on: bool = True


class EndTeammate(Request[str], who="user"):
    """Ends the process and pane of a teammate that would not shut down. Its lead goes on listing it."""

    agent: str


class Adoptable(Request[str], who="user"):
    """The key of the agent that is meant by a name, a pane or a process id, or of the only one."""

    agent: str | None = None


class SettingsChange(TypedDict):
    summary: list[str]  # a few sentences
    diff: str  # empty if nothing changes


class AdoptPreview(Request[SettingsChange], who="user"):
    """The change to the user's settings."""

    agent: str


class Adopted(TypedDict):
    agent: str
    role: AdoptedRole
    started: list[str]
    notes: list[str]


class Adopt(Request[Adopted], who="user"):
    """Starts the room around a running agent. `settings` is the user's consent to the previewed change."""

    agent: str
    env: dict[str, str]
    role: AdoptedRole = "coordinator"
    main: bool = True
    settings: bool = True
    config: str | None = None  # as for Up


class Undone(TypedDict):
    diffs: list[str]
    released: list[str]


class AdoptUndo(Request[Undone], who="user"):
    """Takes what adopting added out of the user's settings, and goes back to only watching."""
