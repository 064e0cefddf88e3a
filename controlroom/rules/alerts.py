"""Alerts that follow their cause: raised once it has lasted, and cleared when it is gone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from controlroom.api.agents import Resume
from controlroom.api.fixes import fix
from controlroom.api.tasks import UpdateTask
from controlroom.model.records import Agent, Alert, Task
from controlroom.model.room import Room
from controlroom.model.states import Fix, Trouble
from controlroom.rules.actions import Action, Raise, Set
from controlroom.rules.clock import Clock


@dataclass(frozen=True, slots=True)
class AlertCause:
    """Something that a rule sees now, and that becomes an alert if it lasts for `after` seconds."""

    code: str
    after: float
    message: str
    agent: str | None = None
    task: str | None = None
    about: str = ""
    fixes: Sequence[Fix] = ()
    trouble: Trouble | None = None  # shown on the agent's row
    for_lead: str = ""  # what the agent's lead is told first. Without it, the user is told at once


def resume_fixes(agent: Agent | None) -> list[Fix]:
    """The fix that resumes an agent, if it is down and can be resumed."""
    if agent is not None and agent.is_supervised and not agent.live:
        return [fix(f"Resume {agent.name}", Resume(agent=agent.key))]
    return []


def retry_fix(task: Task) -> Fix:
    return fix(f"Retry task {task.id}", UpdateTask(id=task.key, status="pending"))


def reconcile(room: Room, clock: Clock, causes: list[AlertCause], *, complete: bool) -> Iterator[Action]:
    """Brings the open alerts in line with their causes. Unless the list is `complete`, none is cleared."""
    raised = {alert.subject: alert for alert in room.alerts.values() if alert.by_rule}
    by_subject = {(cause.code, cause.agent, cause.task, cause.about): cause for cause in causes}
    for subject, cause in by_subject.items():
        fixes = list(cause.fixes)
        if alert := raised.pop(subject, None):
            if (alert.message, alert.fixes) != (cause.message, fixes):
                yield Set(alert, message=cause.message, fixes=fixes)
        elif clock.lasted(subject, cause.after):
            alert = Alert(
                code=cause.code,
                message=cause.message,
                agent=cause.agent,
                task=cause.task,
                about=cause.about,
                fixes=fixes,
                by_rule=True,
            )
            yield Raise(alert)
    if complete:
        yield from (Set(alert, cleared_at=clock.now) for alert in raised.values())
