"""What differs between the CLIs that speak the protocol."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from controlroom.drivers.acp.wire import Trust
from controlroom.drivers.base import Launch
from controlroom.model.tool_names import PREFIX


@dataclass(frozen=True, slots=True)
class Start:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    trust: Trust | None = None  # what the user must be asked first
    needs_brief: bool = False  # it was not given the brief, which then goes with its first prompt


@dataclass(frozen=True, slots=True, kw_only=True)
class Dialect:
    title: str
    # From a launch, the brief, and whether its shell and editing tools must be taken away.
    start: Callable[[Launch, str, bool], Start]
    login: str  # advice for a user who is not logged in
    # Whether there is any sign of a login, given a folder and the environment.
    may_be_logged_in: Callable[[Path, Mapping[str, str]], bool] = lambda folder, env: True
    tested: str = ""  # version
    tool_prefix: str = PREFIX
    hides_tools: bool = False  # its model is not shown ours, so the brief lists them
    forgets: bool = False  # a prompt whose turn is cut short before any tool call leaves its history
    # It gives a command only as a title, with a note that starts like this if it runs in the agent's folder.
    usual_note: str = ""
    unasked: Mapping[str, str] = frozendict()  # what it does without asking, by its mode
