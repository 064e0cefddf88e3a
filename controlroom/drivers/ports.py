"""What the hub offers to drivers and sources. Call these on the hub's event loop only."""

from collections.abc import Callable, Coroutine, Iterable, Sequence
from pathlib import Path
from typing import Literal, Protocol, TypedDict, Unpack
lazy from asyncio import Task

from controlroom.model.mail import Parcel
from controlroom.model.notes import Note
from controlroom.model.records import Agent, Alert, Decision, Record
from controlroom.model.room import Room
from controlroom.model.states import Ability, ClosedHow, Failure, MessageState, Status, Table, Window


class Observed(TypedDict, total=False):
    """The fields of an `Agent` that a driver reports."""

    activity: str
    background: int
    scheduled: int
    can: list[Ability]
    context_tokens: int | None
    context_window: int | None
    tokens_used: int | None
    cost: float | None
    model: str | None
    version: str | None
    session: str | None
    description: str
    parent: str | None
    peers: list[str]
    leads: str | None
    for_user: bool
    interrupted: bool
    limit_dialog: bool
    spent: bool
    since: float
    launched_at: float
    stopping: bool
    stopped_by: Literal["user", "lead", "idle", "down"] | None
    heard_at: float
    wrote_at: float
    cwd: str
    tmux: str | None
    pane: str | None
    pid: int | None
    pid_started: float | None


class Reporter(Protocol):
    """A driver, as another driver sees it."""

    @property
    def feed(self) -> Feed: ...


class Port(Protocol):
    """The room, as a source or driver may use it. Changes reach the journal and the screens by themselves."""

    @property
    def room(self) -> Room: ...

    @property
    def project(self) -> Path: ...

    @property
    def folder(self) -> Path:
        """The project's private state folder."""

    @property
    def socket(self) -> Path:
        """Where the hub listens for hooks and commands."""

    @property
    def env(self) -> dict[str, str]:
        """The environment of the shell that ran `up`; the hub's own while the room is down."""

    def put(self, record: Record) -> None: ...

    def get(self, table: Table, key: str) -> Record | None:
        """A record from the room or from history."""

    def drop(self, record: Record) -> None: ...

    def remember[Value](self, key: Note[Value], value: Value | None) -> None:
        """Journals a JSON value in the same step as the records put with it. None forgets it."""

    def recall[Value](self, key: Note[Value]) -> Value | None: ...

    def once[Value](self, key: Note[Value], value: Value | None = None) -> bool:
        """Journals a value under a key, unless it has one. Unlike what is remembered, it takes no memory."""

    def logged[Value](self, key: Note[Value]) -> list[Value] | None:
        """The value that `once` kept, as a list of one."""

    def commit(self) -> None:
        """Writes what has changed to the journal now, or refuses."""

    def rename(self, old: str, agent: Agent) -> None:
        """Gives the agent `old` this record, and moves its history to that key. Closes its driver."""

    def alert(self, alert: Alert) -> None:
        """Raises an alert, or rewords the open one of the same subject."""

    def clear(
        self, code: str, agent: str | None = None, task: str | None = None, about: str = ""
    ) -> None: ...

    def watch(self, folder: Path, listener: Callable[[set[Path]], None]) -> Callable[[], None]:
        """See `host.watch.Watcher.add`."""

    def spawn[Result](self, work: Coroutine[object, None, Result]) -> Task[Result]:
        """Runs work in the background. If it raises, that becomes an alert."""

    def feed(self, agent: str) -> Feed: ...

    def driver(self, agent: str) -> Reporter | None: ...

    def drivers(self) -> Iterable[Reporter]: ...

    def tell(self, agent: str, text: str, *, wake: bool = True) -> None:
        """Sends an agent a line from the hub: a notice, or a held FYI."""


class Feed(Protocol):
    """Where a driver reports what it saw its agent do."""

    @property
    def agent(self) -> Agent: ...

    @property
    def port(self) -> Port: ...

    def update(self, **fields: Unpack[Observed]) -> None:
        """Sets fields of the agent other than its status."""

    def detail(self, label: str, text: str | None) -> None:
        """Sets or removes one line of the agent's details."""

    def status(
        self, status: Status, evidence: str, why: str = "", *, at: float | None = None, retrying: bool = False
    ) -> None:
        """Mail is delivered once an agent is no longer `starting`. `retrying` is for a failing API."""

    def turn_started(self, *, for_user: bool) -> None:
        """A prompt was read. Does not set the status."""

    def turn_ended(self, last_words: str = "", *, error: Failure | None = None) -> None:
        """Last words may become an automatic reply, so give none after an interrupt. Sets no status."""

    def used(self, *, tokens: int = 0, cost: float | None = None) -> None:
        """What it has used since the last such report, for the totals. A cost is only ever the CLI's own."""

    def windows(self, windows: Sequence[Window]) -> None:
        """A new reading of some or all of the windows of its plan."""

    def limit_reached(self, resets_at: float | None = None, *, at: float | None = None) -> None:
        """Its last turn ended on the plan's usage limit. With no reset given, a full window's is taken."""

    def said(
        self,
        id: str,
        text: str,
        *,
        streaming: bool = False,
        at: float | None = None,
        for_user: bool | None = None,
    ) -> None:
        """The whole text so far of one block of prose. The same id replaces it."""

    def said_to_user(self, id: str, text: str, *, at: float | None = None) -> None:
        """Words that it addressed to the user. They show in the chat if it is there, or else in the Inbox."""

    def ran(self, id: str, text: str, *, at: float | None = None, talk: bool = False) -> None:
        """A tool call, in one line. `talk` is no work: see `drivers.talk`. Does not set the activity."""

    def failed(self, id: str) -> None:
        """The tool call that `ran` reported under this id ended in an error."""

    def note(self, id: str, text: str, *, at: float | None = None) -> None:
        """Something that happened to the conversation, such as an API error or `/clear`."""

    def user_typed(self, id: str, text: str, *, at: float | None = None, live: bool = False) -> None:
        """The user wrote to the agent in its own pane. With `at` and not `live`, nobody is told."""

    def receipt(
        self, ids: Iterable[str], state: MessageState, why: str = "", *, to_fetch: bool = False
    ) -> None:
        """Evidence from the agent's side: `delivered`, `read` or `failed`. `queued` has it sent again.

        With `to_fetch`, what was delivered is only a line that tells the agent to fetch this mail.
        """

    def in_flight(self) -> list[Parcel]:
        """What was handed to a driver of this agent and is not yet read, also before the hub restarted."""

    def take_held(self) -> Parcel | None:
        """The held mail, to ride along with a turn that is starting. It needs a receipt like any other."""

    def ask(self, decision: Decision) -> Decision:
        """Puts one of the CLI's prompts in the queue, or returns the open one with the same `ref`."""

    def prompts(self) -> list[Decision]:
        """Its prompts that are in the queue."""

    def withdraw(self, decision: str, how: ClosedHow = "pane", answer: str | None = None) -> None:
        """Takes a prompt off the queue because it was answered elsewhere or is gone."""

    def refuse_message(self, to: str) -> str:
        """What to tell an agent that tried to reach `to` by its CLI's own messaging."""

    async def may_complete(self, task: str, outputs: list[str], check: str | None) -> str | None:
        """Why a native task (by key) may not be marked complete, or None if it may."""
