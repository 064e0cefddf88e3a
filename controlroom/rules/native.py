"""Native teams, whose own CLI starts nobody when a task becomes ready."""

from collections.abc import Iterator

from controlroom.api.fixes import fix
from controlroom.api.tasks import NudgeTask
from controlroom.api.teams import ManageTeam
from controlroom.model.records import Agent, Task, name_of
from controlroom.model.room import Room
from controlroom.model.states import Fix
from controlroom.rules import waiting
from controlroom.rules.actions import Action, Nudge
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock
from controlroom.rules.dispatch import not_started, owner_gone


def live_leads(room: Room) -> dict[str | None, Agent]:
    """Each team's live lead. A watched one that never had a teammate is just a session, and is left out."""
    leads = [agent for agent in room.agents.values() if agent.leads and agent.live]
    with_teammates = (
        {agent.team for agent in room.agents.values() if agent.role == "teammate"} if leads else ()
    )
    return {lead.leads: lead for lead in leads if lead.is_member or lead.leads in with_teammates}


def is_managed(room: Room, lead: Agent) -> bool:
    """Whether the rules may act on its team, and not only raise alerts."""
    return room.info.up if lead.is_member else lead.leads in room.info.managed_teams


def manage_fix(team: str | None) -> Fix:
    assert team is not None
    return fix("Always do this for this team", ManageTeam(team=team))


def reminder_fixes(task: Task, agent: Agent, label: str, *, managed: bool = False) -> list[Fix]:
    """Remind a native team's agent of a task and, unless the team is `managed`, always do so from now on."""
    if "deliver" not in agent.can:
        return []
    remind = fix(label, NudgeTask(id=task.key))
    return [remind] if managed else [remind, manage_fix(task.team)]


def why_gone(room: Room, task: Task) -> str | None:
    owner = room.agents.get(task.owner or "")
    if owner is not None:
        return None if owner.live else f"{owner.name} is {owner.status}"
    return f"{name_of(task.owner)} is not in the team" if task.owner else None


def start_ready(room: Room, clock: Clock) -> Iterator[Action | AlertCause]:
    """An idle owner, or else the idle lead, is told once to start a ready task."""
    if not (leads := live_leads(room)):
        return
    for key, ready in room.task_index.ready.items():
        oldest = {task.team: task for task in reversed(ready) if task.team in leads}
        for team, task in oldest.items():
            lead, owner = leads[team], room.agents.get(key or "")
            agent = owner if owner and owner.live else lead
            if owner and not owner.live and (task.told_at or not is_managed(room, lead)):
                yield owner_gone(room, clock, task, f"{owner.name} is {owner.status}")
            elif _could_start(room, task, agent, has_owner=agent is owner):
                yield from _prompt(room, clock, task, agent, lead)


def _could_start(room: Room, task: Task, agent: Agent, *, has_owner: bool) -> bool:
    if agent.status != "idle" or agent.error or agent.interrupted or agent.key in room.mail_index.woken:
        return False
    if has_owner:
        return agent.key not in room.task_index.under_way and agent.key not in room.task_index.asking
    # With every teammate at work, a task that waits its turn is the team running as it should.
    mates = [a for a in room.agents.values() if a.team == task.team and a.role == "teammate" and a.live]
    spare = [a for a in mates if not waiting.is_busy(room, a) and a.key not in room.task_index.under_way]
    return bool(spare) or not mates


def _prompt(room: Room, clock: Clock, task: Task, agent: Agent, lead: Agent) -> Iterator[Action | AlertCause]:
    managed = is_managed(room, lead)
    if managed and task.told_at is None:
        if clock.lasted(("ready", task.key, agent.since), clock.soon):
            yield Nudge(task, agent.key)
        return
    why = f"{agent.name} is idle" + (", even after a reminder" if task.told_at else "")
    fixes = reminder_fixes(task, agent, f"Tell {agent.name} to start it", managed=managed)
    yield not_started(task, clock.patience, f"{why}. Tell it to start, or open its pane", fixes=fixes)
