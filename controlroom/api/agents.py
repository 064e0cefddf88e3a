"""Requests about agents."""

from typing import NotRequired, TypedDict

from controlroom.api.request import EVERY_ROLE, NOT_MAIN, Request


class Stop(Request[str], who="user"):
    """Shuts an agent down, and returns its key once it is gone."""

    agent: str
    force: bool = False


class StopDone(Request[list[str]], who="user"):
    """Shuts down every idle worker that is done, unless it is pinned."""


class Resume(Request[str], who="user"):
    """Starts a stopped or dead agent again, with its conversation."""

    agent: str


class Interrupt(Request[None], who="user"):
    """Cuts an agent's turn short."""

    agent: str


class Compact(Request[None], who="user"):
    """Has an agent's CLI compact its conversation."""

    agent: str


class Release(Request[None], who="user"):
    """Lets an agent's pane show the dialogs that our hook holds back."""

    agent: str


class PaneAddress(TypedDict):
    socket: str
    pane: str


class Visit(Request[PaneAddress], who="user"):
    """Finds the live pane of `shown_by`, and lets it show the dialogs of `agent` that our hook holds back."""

    agent: str
    shown_by: str


class Pin(Request[None], who="user"):
    """Keeps an agent from being shut down when idle."""

    agent: str
    pinned: bool = True


class Peek(Request[list[str]], who="user"):
    """What an agent's pane shows, with colour, or last showed."""

    agent: str


class Diff(Request[str], who="user"):
    """All that an agent has changed in its worktree, committed or not."""

    agent: str


class Colleague(TypedDict):
    name: str
    role: str
    cli: str
    description: str
    reports_to: str | None
    status: str
    branch: str | None
    you_can_write_to_it: bool


class ListAgents(Request[list[Colleague]], who="team", tool_for=EVERY_ROLE):
    """List the team: each agent's role, lead and status. Workers that stopped long ago are left out."""


class AgentState(TypedDict):
    name: str
    status: str
    note: NotRequired[str]


class StartAgent(Request[AgentState], who="team", tool_for=NOT_MAIN):
    """Start a worker of your own from a template. Give it work with create_task or send_message."""

    template: str
    name: str | None = None


AgentReport = TypedDict(
    "AgentReport",
    {
        "name": str,
        "status": str,
        "for": str,  # how long it has had that status
        "why": str,
        "running": str,
        "tasks": list[str],
        "last_words": str,
        "recent_calls": list[str],  # oldest first
        "folder": str,
        "changed_files": list[str],
    },
)


class InspectAgent(Request[AgentReport], who="team", tool_for=NOT_MAIN):
    """See an agent below you: its status and why, last words, recent tool calls and changed files."""

    name: str


class InterruptAgent(Request[AgentState], who="team", tool_for=NOT_MAIN):
    """Cut short the turn of an agent below you that is stuck. Then tell it what to do."""

    name: str


class ResumeAgent(Request[AgentState], who="team", tool_for=NOT_MAIN):
    """Restart a dead or stopped agent below you, with its conversation, unless the user stopped it."""

    name: str


class StopAgent(Request[AgentState], who="agent", tool_for=NOT_MAIN):
    """Shut down one of your workers, or leave a dead one down. New work resumes it with its history."""

    name: str
