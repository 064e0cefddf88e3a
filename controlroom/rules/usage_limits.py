"""Waiting out a CLI's usage limit under one alert, and going on once it has reset."""

from collections.abc import Iterator, Sequence
from itertools import islice

from controlroom.api.fixes import fix
from controlroom.api.usage import MoveWaitingTasks, TryNow
from controlroom.model.records import Account, Agent, Task
from controlroom.model.room import Room
from controlroom.model.states import Fix
from controlroom.model.summary import counted
from controlroom.model.usage import limit_on, moment
from controlroom.rules import wording
from controlroom.rules.actions import Action, GoOn, Set
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock

CODE = "usage_limit"
GRACE = 2  # seconds after a reset, since this machine's clock and the vendor's differ
TEMPLATES_OFFERED = 4
# What an agent that can take no turn is bound to cause.
_FOLLOW_FROM_A_LIMIT = (
    "api_stalled",
    "unread",
    "unanswered",
    "task_not_started",
    "chain_stalled",
    "task_stalled",
    "unmarked_done",
    "teammate_idle",
)


def wait_out_limits(room: Room, clock: Clock) -> Iterator[Action | AlertCause]:
    for account in room.accounts.values():
        if account.limited_until is None:
            continue
        # A window resets by the calendar, so unlike every timer this counts time asleep.
        left = account.limited_until + GRACE - clock.now
        if left <= 0:
            yield Set(account, limited_until=None)
        else:
            clock.wake_in(left)
            yield _alert(room, account, clock.now)
    for agent in room.agents.values():
        if is_due_to_go_on(room, agent):
            yield GoOn(agent.key)
        if agent.cli in room.accounts:
            yield from _explain_tasks_under_way(room, agent, clock.now)


def _explain_tasks_under_way(room: Room, agent: Agent, now: float) -> Iterator[Set]:
    waits = limit_on(room, agent) and agent.status not in ("working", "waiting")
    why = (why_held(room, agent, now) or "") if waits else ""
    for task in room.task_index.under_way.get(agent.key, ()):
        if task.team is None and not task.checking and task.waiting != why:
            yield Set(task, waiting=why)


def is_due_to_go_on(room: Room, agent: Agent) -> bool:
    """Whether a limit that has now ended cut its turn short, and it is ours to tell it so."""
    cut_short = agent.error == "usage_limit" or (agent.limit_dialog and agent.error is None)
    if not cut_short or agent.status != "idle" or agent.stopping or limit_on(room, agent):
        return False
    lead = room.agents.get(agent.parent or "") if agent.team else agent
    if lead is None:
        return False
    return room.info.up if lead.is_member else lead.leads in room.info.managed_teams


def is_held(room: Room, agent: Agent) -> bool:
    """Whether no turn of it may start. After the reset, its mail goes along with the word to go on."""
    return limit_on(room, agent) is not None or is_due_to_go_on(room, agent)


def why_held(room: Room, agent: Agent, now: float) -> str | None:
    """What a task or a message for this agent says, if it waits for a limit."""
    if account := limit_on(room, agent):
        return f"until {_end(account, now)}, for the usage limit of {account.title}"
    return "the usage limit has just ended" if is_due_to_go_on(room, agent) else None


def without_consequences(room: Room, causes: Sequence[AlertCause]) -> list[AlertCause]:
    """The causes, less those for which the limit's own alert stands in."""
    held = {key for key, agent in room.agents.items() if is_held(room, agent)}
    return [cause for cause in causes if cause.agent not in held or cause.code not in _FOLLOW_FROM_A_LIMIT]


def waiting_tasks(room: Room, cli: str) -> list[Task]:
    """The room's tasks that would move but for that CLI's limit. With no owner, the coordinator counts."""
    index, found = room.task_index, []
    for key, tasks in (*index.under_way.items(), *index.ready.items()):
        owner = room.agents.get(key) if key else room.with_role("coordinator")
        if owner and owner.cli == cli and owner.status not in ("working", "waiting"):
            found += [task for task in tasks if task.team is None and not task.checking and not task.missing]
    return found


def fit_for(room: Room, template: str, tasks: list[Task]) -> list[Task]:
    """Those that a worker from that template may take over.

    Outside a worktree, a task would lose its branch and change the user's own files with no review.
    """
    if template in room.info.worktree_templates:
        return tasks
    in_worktrees = {key for key, agent in room.agents.items() if agent.worktree}
    return [task for task in tasks if not task.into and task.owner not in in_worktrees]


def _alert(room: Room, account: Account, now: float) -> AlertCause:
    tasks = waiting_tasks(room, account.cli)
    messages = [
        message
        for key, mail in room.mail_index.woken.items()
        if key in room.agents and room.agents[key].cli == account.cli
        for message in mail
    ]
    if account.reset_known:
        text = f"{account.title} is at its usage limit until {_end(account, now)}"
    else:
        text = f"{account.title} is at its usage limit, with no reset given. Next try: {_end(account, now)}"
    counts = counted(len(tasks), "task"), counted(len(messages), "message")
    if any(counts):
        text += f". Waiting: {' and '.join(filter(None, counts))}"
    if room.info.up:
        text += ". Work goes on by itself then"
    fixes = [fix("Try now", TryNow(cli=account.cli))]
    if room.info.up:
        fixes += islice(_moves(room, account.cli, tasks), TEMPLATES_OFFERED)
    return AlertCause(CODE, 0, text, about=account.cli, fixes=fixes)


def _moves(room: Room, cli: str, tasks: list[Task]) -> Iterator[Fix]:
    limited = {account.cli for account in room.accounts.values() if account.limited}
    for template, its_cli in room.info.template_clis.items():
        movable = fit_for(room, template, tasks)
        if movable and its_cli not in limited:
            which = "the waiting tasks" if len(movable) == len(tasks) else wording.listed(movable)
            yield fix(f"Give {which} to {template} ({its_cli})", MoveWaitingTasks(cli=cli, template=template))


def _end(account: Account, now: float) -> str:
    assert account.limited_until is not None
    return moment(account.limited_until, now)
