"""The immutable records that the hub stores and the screens show.

Every field holds a JSON value, and times are seconds since the epoch. A field that names an agent holds
its key: `name`, or `team/name` in a native team.
"""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from controlroom.model.reviews import ChangeCard, MergeHold, MergeState
from controlroom.model.states import (
    Ability,
    BudgetAnswer,
    ChoiceCause,
    ClosedHow,
    DecisionKind,
    Fix,
    MessageState,
    OnDone,
    Question,
    Role,
    Status,
    Table,
    TaskStatus,
    Trouble,
    Window,
)

USER = "user"
HUB = "controlroom"


def key_of(team: str | None, name: str) -> str:
    return f"{team}/{name}" if team else name


def name_of(key: str) -> str:
    return key.rpartition("/")[2]


@dataclass(frozen=True, slots=True, kw_only=True)
class Agent:
    TABLE: ClassVar[Table] = "agent"

    name: str
    team: str | None = None
    role: Role = "worker"
    cli: str = "claude"
    origin: Literal["own", "adopted", "watched"] = "own"
    parent: str | None = None
    peers: list[str] = field(default_factory=list)
    leads: str | None = None  # the native team that it leads
    description: str = ""
    template: str | None = None
    specialist: bool = False
    fresh: bool = False
    pinned: bool = False
    can: list[Ability] = field(default_factory=list)

    status: Status = "unknown"
    why: str = ""
    evidence: str = ""  # where the status came from
    since: float = 0.0
    activity: str = ""  # the tool that it is running
    background: int = 0  # subagents and commands that outlive the turn
    scheduled: int = 0  # jobs that it has set itself for later, which fire only while it runs
    for_user: bool = False  # the user started the current or last turn
    error: str | None = None  # the API error that ended the last turn: a Failure
    limit_dialog: bool = False  # its CLI keeps a dialog about the usage limit open, even after the reset
    retrying: bool = False  # its CLI is retrying a request that failed
    retries: int = 0  # overloads in a row after which it was told to continue, with no task
    interrupted: bool = False  # the user cut its last turn short
    spent: bool = False  # its conversation has had a turn
    stopped_by: Literal["user", "lead", "idle", "down"] | None = None
    troubles: list[Trouble] = field(default_factory=list)  # those that last, and that were reported
    troubled_at: dict[Trouble, list[float]] = field(default_factory=dict)  # the last few times of each
    stopping: bool = False
    stops_at: float | None = None  # when idle shutdown will stop it
    launched_at: float = 0.0
    heard_at: float = 0.0  # its last hook or notification
    wrote_at: float = 0.0  # when its transcript last showed a turn moving

    cwd: str = ""
    tmux: str | None = None  # the socket of its tmux server
    pane: str | None = None
    pane_only: bool = False  # all that is known of it is what tmux-agents says of its pane
    pid: int | None = None
    pid_started: float | None = None
    session: str | None = None  # the CLI's id for its conversation
    worktree: str | None = None
    branch: str | None = None

    version: str | None = None
    model: str | None = None
    context_tokens: int | None = None
    context_window: int | None = None
    tokens_used: int | None = None
    cost: float | None = None
    memory_mb: int | None = None
    details: dict[str, str] = field(default_factory=dict)  # label -> text, shown in its details
    last_output: list[str] = field(default_factory=list)  # what its pane showed when it died

    @property
    def key(self) -> str:
        return key_of(self.team, self.name)

    @property
    def live(self) -> bool:
        return self.status not in ("stopped", "dead")

    @property
    def is_member(self) -> bool:
        """It has a place in the room's team, with mail, tasks and limits. Others are only shown."""
        return self.origin != "watched"

    @property
    def is_supervised(self) -> bool:
        """The hub launches it with our hooks and tools, so it may also stop and resume it unasked."""
        return self.origin == "own"

    @property
    def is_adopted(self) -> bool:
        """It is a member that the user started, which is let go, and not stopped, with the room."""
        return self.origin == "adopted"

    @property
    def context_used(self) -> float | None:
        if self.context_tokens is None or not self.context_window:
            return None
        return self.context_tokens / self.context_window


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    TABLE: ClassVar[Table] = "task"

    id: str
    team: str | None = None
    subject: str
    description: str = ""
    status: TaskStatus = "pending"
    reason: str = ""  # why it failed, or what came of it
    owner: str | None = None
    creator: str = USER
    passed_on_by: list[str] = field(default_factory=list)  # owners that handed it on, and may not ease it
    blocked_by: list[str] = field(default_factory=list)  # ids in its team, finished ones too
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    check: str | None = None
    on_done: OnDone | None = None
    pipeline: str | None = None
    schedule: str | None = None
    queued_behind: list[str] = field(default_factory=list)  # an earlier run that writes the same files
    confirm: bool = False  # the user has yet to agree that it starts
    unassigned: bool = False  # the coordinator has it only for want of an owner, so it can still be claimed
    waiting: str = ""  # why a ready task has not started
    missing: list[str] = field(default_factory=list)  # inputs that were not there when last looked for
    absent: list[str] = field(default_factory=list)  # outputs, in full, not there when it was handed out
    noted: list[str] = field(default_factory=list)  # outputs whose state at hand-out is in the journal
    written: bool = False  # its outputs were there when last looked for
    released: bool = True  # False while its dependents wait for release_task
    checking: bool = False
    marked_by: str | None = None  # who last tried to complete it, and so waits for its check
    marked_at: float = 0.0  # its check judges the outputs as they were then
    marked_state: str = ""  # a digest of its outputs at that time
    verified: bool = False
    tries: int = 0  # completions that were refused
    refusal: str = ""  # why the last of them was
    owner_said: list[str] = field(default_factory=list)  # the last words of its owner's last two turns
    handover: str = ""  # what its last owner did, for the brief of the next
    last_owner: str | None = None  # whom it was last handed to
    users_note: str = ""  # what the user wrote as they started or reopened it. Each owner gets it from them
    attempt: int = 0  # how often it was handed to an owner
    retries: int = 0  # API errors in a row after which its owner was told to continue
    worktree: str | None = None  # the slot in which it was last handed out
    branch: str | None = None
    into: str | None = None  # the branch that its change is for
    commit: str | None = None  # its change, as it was last handed in
    round: int = 0  # how often a change was handed in
    merge: MergeState | None = None
    merge_note: str = ""  # what its change waits for, or what came of it
    hold: MergeHold | None = None
    reviewer: str | None = None  # the agent that reviews it in the user's place
    built_on: list[str] = field(default_factory=list)  # ids of the changes that were unmerged in its base
    approved_at: float | None = None
    tokens_used: int | None = None  # by all its owners
    cost: float | None = None
    archived: bool = False  # its native file is gone
    created_at: float = 0.0
    put_first_at: float | None = None  # when the user last moved it ahead of all others
    first_dispatched_at: float | None = None
    dispatched_at: float | None = None  # when its present owner got it
    told_at: float | None = None  # when an agent was last told to start or continue it
    nudged_at: float | None = None  # when its idle owner was reminded of it
    finished_at: float | None = None

    @property
    def key(self) -> str:
        return key_of(self.team, self.id)

    @property
    def open(self) -> bool:
        return self.status in ("pending", "in_progress")

    @property
    def place(self) -> float:
        """Ready tasks are handed out from the lowest: the one last put first, then by age."""
        return self.created_at if self.put_first_at is None else -self.put_first_at

    @property
    def awaits_merge(self) -> bool:
        return self.merge in ("review", "queued")

    @property
    def unsettled(self) -> bool:
        """Whether it may yet change the project."""
        return self.open or self.awaits_merge


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """Mail that the hub carries (`routed`) or only saw.

    Agents send a `request`, `reply` or `fyi`. The user's words are `text`, and their `answer` to a choice
    is a fixed line. The hub sends a `task` brief, a `notice` that wakes, or an `fyi`. Native mail is `text`
    or has its protocol type as kind. A `reply` to the user is only shown, in the Inbox.
    """

    TABLE: ClassVar[Table] = "message"

    id: str  # unique in the project
    team: str | None = None
    time: float
    sender: str
    to: str
    kind: str  # a RoutedKind if `routed`
    summary: str = ""
    text: str = ""
    state: MessageState = "queued"
    why: str = ""  # why it waits or failed
    to_fetch: bool = False  # it is left to the recipient to fetch it
    routed: bool = False
    protocol: bool = False  # chatter that the screen folds
    automatic: bool = False
    reply_to: str | None = None
    task: str | None = None
    command: bool = False  # the user picked the slash command that it starts with
    images: list[str] = field(default_factory=list)  # the files that the user's text names, in full
    file: str | None = None  # a copy of a long text, which is all that the recipient is pointed to
    attempts: int = 0
    attempted_at: float | None = None  # set while a delivery is under way
    read_at: float | None = None

    @property
    def key(self) -> str:
        return self.id

    @property
    def unread(self) -> bool:
        return self.state in ("held", "queued", "delivered")

    @property
    def open(self) -> bool:
        """Whether the hub still has to see it read or answered."""
        return self.routed and (self.unread or (self.kind == "request" and self.state == "read"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """One thing that an agent said or ran. It is put again, under the same id, as its text streams."""

    TABLE: ClassVar[Table] = "entry"

    id: str
    time: float
    agent: str
    kind: Literal["said", "ran", "note"] = "said"
    text: str
    for_user: bool = False
    streaming: bool = False
    talk: bool = False  # a tool call that only passes messages or looks at the team
    failed: bool = False  # a tool call that ended in an error

    @property
    def key(self) -> str:
        return self.id


@dataclass(frozen=True, slots=True, kw_only=True)
class Decision:
    TABLE: ClassVar[Table] = "decision"

    id: str = ""
    time: float = 0.0
    kind: DecisionKind
    agent: str = ""
    via: str | None = None  # the subagent that asks
    summary: str
    details: str = ""  # the whole command, diff, plan or dialog
    syntax: Literal["text", "shell", "diff", "markdown"] = "text"
    options: list[str] = field(default_factory=list)
    default: str | None = None
    proposed: str | None = None  # the option that main took the user to mean, for them to confirm
    questions: list[Question] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)  # task keys
    deadline: float | None = None  # seconds awake after `time`
    tool: str | None = None
    fingerprint: str | None = None  # the tool with its exact input, for "always allow"
    takes_rules: bool = False  # a rule can allow calls like it
    similar: list[list[str]] = field(default_factory=list)  # sets of rules to offer, the CLI's own first
    answerable: bool = True  # False: only in the pane
    cause: ChoiceCause | None = None  # why the hub itself asks, about the one task that this blocks
    task: str | None = None  # the one that a review is about
    change: ChangeCard | None = None
    ref: str | None = None  # how the driver or rule that raised it knows it
    answer: str | None = None
    answered_by: str | None = None
    how: ClosedHow = ""
    answered_at: float | None = None

    @property
    def key(self) -> str:
        return self.id

    @property
    def open(self) -> bool:
        return self.answered_at is None

    @property
    def takes_words(self) -> bool:
        """Whether it is an open question, which the user answers in their own words."""
        return self.kind == "choice" and not self.options


@dataclass(frozen=True, slots=True, kw_only=True)
class Alert:
    TABLE: ClassVar[Table] = "alert"

    id: str = ""
    time: float = 0.0
    code: str
    message: str  # the cause and the next step
    agent: str | None = None
    task: str | None = None
    team: str | None = None  # whose files it is about, where it names no agent or task
    about: str = ""  # tells apart alerts of one code, agent and task
    fixes: list[Fix] = field(default_factory=list)
    by_rule: bool = False  # it clears when its rule no longer reports it
    dismissed: bool = False
    cleared_at: float | None = None

    @property
    def key(self) -> str:
        return self.id

    @property
    def open(self) -> bool:
        return self.cleared_at is None

    @property
    def subject(self) -> tuple[str, str | None, str | None, str]:
        return self.code, self.agent, self.task, self.about


@dataclass(frozen=True, slots=True, kw_only=True)
class Info:
    """What holds for the whole room."""

    TABLE: ClassVar[Table] = "info"

    project: str = ""
    name: str = ""
    up: bool = False
    up_at: float = 0.0
    demo: bool = False
    chat: str | None = None  # the agent that the user chats with
    max_working: int = 3
    idle_shutdown: float = 60.0
    alert_after: float = 60.0
    templates: list[str] = field(default_factory=list)
    template_clis: dict[str, str] = field(default_factory=dict)
    worktree_templates: list[str] = field(default_factory=list)
    template_descriptions: dict[str, str] = field(default_factory=dict)
    usd_per_day: float | None = None
    max_usage: float | None = None
    budget_answers: dict[str, BudgetAnswer] = field(default_factory=dict)  # by the figure that was passed
    pipelines: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    managed_teams: list[str] = field(default_factory=list)  # watched teams that rules may act on
    visiting: list[str] = field(default_factory=list)  # other projects' teams, shown only when asked for
    memory_short: bool = False
    config_changed: bool = False  # controlroom.toml differs from the settings in use
    theme: str = "dark"
    theme_is_set: bool = False  # by controlroom.toml, which then outranks the user's own config
    keys: dict[str, str] = field(default_factory=dict)  # action -> key
    seen_at: float = 0.0  # when the user last looked at a screen
    reports_seen_at: float = 0.0  # when the user last looked at the coordinator's reports
    naps: list[list[float]] = field(default_factory=list)  # [from, to] that timers don't count

    @property
    def key(self) -> str:
        return "room"


@dataclass(frozen=True, slots=True, kw_only=True)
class Account:
    """The login that all agents of one CLI are taken to share."""

    TABLE: ClassVar[Table] = "account"

    cli: str
    title: str
    windows: list[Window] = field(default_factory=list)  # as last read, so some may have reset since
    limited_at: float = 0.0  # when it last met its usage limit
    limited_until: float | None = None  # set while its agents wait
    reset_known: bool = True  # False where `limited_until` is only when to try again
    day: str = ""  # the last local date on which it had a cost
    cost_that_day: float = 0.0

    @property
    def key(self) -> str:
        return self.cli

    @property
    def limited(self) -> bool:
        return self.limited_until is not None


@dataclass(frozen=True, slots=True, kw_only=True)
class Spending:
    """What one agent used, on one task or on none, in the few minutes from `time`. It is only history."""

    TABLE: ClassVar[Table] = "spending"

    time: float
    agent: str
    cli: str
    task: str | None = None
    tokens: int = 0
    cost: float | None = None

    @property
    def key(self) -> str:
        return f"{self.time:.0f}:{self.agent}:{self.cli}:{self.task or ''}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Schedule:
    """One of the config's schedules: when it is due, and its last run."""

    TABLE: ClassVar[Table] = "schedule"

    name: str
    when: str = ""  # for people to read
    cron: str | None = None
    every: int | None = None  # seconds, counted from `since`
    since: float = 0.0
    next_at: float = 0.0
    last_at: float | None = None
    tasks: list[str] = field(default_factory=list)  # of its last run
    skipped: int = 0  # times that it was due while that run was open
    error: str = ""  # why its last run could not start

    @property
    def key(self) -> str:
        return self.name


Record = Agent | Task | Message | Entry | Decision | Alert | Info | Account | Spending | Schedule
StreamItem = Message | Entry | Alert
