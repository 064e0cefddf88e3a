"""Alerts that follow their cause: raised once it has lasted, and cleared when it is gone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from controlroom.model.records import Agent, Alert, Task
from controlroom.model.room import Room
from controlroom.rules.actions import Action, Raise, Set
from controlroom.rules.clock import Clock

Fix = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Concern:
    """Something that a rule sees now, and that becomes an alert if it lasts for `after` seconds."""

    code: str
    after: float
    message: str
    agent: str | None = None
    task: str | None = None
    about: str = ""
    fixes: Sequence[Fix] = ()


def fix(label: str, op: str, **args: Any) -> Fix:
    return {"label": label, "op": op, "args": args}


def revive(agent: Agent | None) -> list[Fix]:
    can = agent is not None and agent.origin == "own" and not agent.live
    return [fix(f"Resume {agent.name}", "resume", agent=agent.key)] if agent and can else []


def retry(task: Task) -> Fix:
    return fix(f"Retry task {task.id}", "update_task", id=task.key, status="pending")


def reconcile(room: Room, clock: Clock, concerns: list[Concern], *, complete: bool) -> Iterator[Action]:
    """Brings the open alerts in line with the concerns. Unless those are `complete`, none is cleared."""
    raised = {alert.subject: alert for alert in room.alerts.values() if alert.by_rule}
    for subject, it in {(c.code, c.agent, c.task, c.about): c for c in concerns}.items():
        if alert := raised.pop(subject, None):
            if (alert.message, alert.fixes) != (it.message, list(it.fixes)):
                yield Set(alert, {"message": it.message, "fixes": list(it.fixes)})
        elif clock.lasted(subject, it.after):
            alert = Alert(code=it.code, message=it.message, agent=it.agent, task=it.task, about=it.about)
            yield Raise(replace(alert, fixes=list(it.fixes), by_rule=True))
    if complete:
        yield from (Set(alert, {"cleared_at": clock.now}) for alert in raised.values())
