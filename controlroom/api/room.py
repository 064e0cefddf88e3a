"""Requests about the room as a whole."""

from typing import TypedDict

from controlroom.api.request import Request
from controlroom.api.rows import MessageRow
from controlroom.api.screen import Snapshot
from controlroom.model.states import Table


class UpResult(TypedDict):
    notes: list[str]
    agents: list[str]


class Up(Request[UpResult], who="user"):
    """Starts the room and its leads, with the caller's environment."""

    env: dict[str, str]
    demo: bool = False
    config: str | None = None  # the digest of the changes that the user was shown


class ConfigDiff(TypedDict):
    diff: str
    digest: str


class ConfigChanges(Request[ConfigDiff], who="user"):
    """What has changed in controlroom.toml since the last `up`, and the digest that accepts just that."""


class ApplyConfig(Request[UpResult], who="user"):
    """Has the running room take the changes to controlroom.toml that the user was shown under a digest."""

    config: str


class Ping(Request[None], who="anyone"):
    """Shows that the hub is alive."""


class Observe(Request[Snapshot], who="anyone"):
    """Like `subscribe`, for a screen that answers nothing. No prompt is held back for it."""


class DownResult(TypedDict):
    stopped: list[str]
    failed: list[str]
    released: list[str]  # adopted agents, which keep running
    kept: list[str]  # a line for each worktree that holds work


class Down(Request[DownResult], who="user"):
    """Stops workers, then leads."""


class LogPage(TypedDict):
    messages: list[MessageRow]
    next: tuple[float, str] | None


class Log(Request[LogPage], who="anyone", checked=False):
    """One page of messages, oldest first, and where the next one starts."""

    team: str | None = None
    after: tuple[float, str] | None = None


class Inspect(Request[dict[str, object]], who="anyone"):
    """Every field of one record."""

    table: Table
    key: str


class Dismiss(Request[None], who="user"):
    """Hides an alert. One that a rule raises stays hidden for as long as its cause lasts."""

    id: str


class FindingRow(TypedDict):
    code: str
    severity: str
    file: str | None
    message: str
    fix: str
    fixable: bool


class Findings(TypedDict):
    findings: list[FindingRow]


class Doctor(Request[Findings], who="anyone"):
    """What `controlroom doctor --json` prints, for the environment in which the room runs."""
