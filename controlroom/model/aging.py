"""Which agents and tasks are so long over that lists leave them out until they are asked for."""

from controlroom.model.records import Agent, key_of
from controlroom.model.room import Room

AGENT_SECONDS = 3600
TASK_SECONDS = 86_400


def old_agents(room: Room, now: float) -> set[str]:
    """The keys of workers that stopped long ago, and that nothing present refers to."""
    old = {key for key, agent in room.agents.items() if _stopped_long_ago(agent, now)}
    if old:
        old -= {task.owner for task in room.tasks.values() if task.open and not task.archived}
        old -= {task.owner for task in room.tasks.values() if task.awaits_merge}
        old -= {alert.agent for alert in room.alerts.values() if not alert.dismissed}
        old -= {above for key in room.agents.keys() - old for above in room.chain(key)}
    return old


def old_tasks(room: Room, now: float, seen_until: float | None = None) -> set[str]:
    """The keys of tasks that were done or cancelled long ago, and that no unfinished task follows.

    What ended after `seen_until` is still news to the user, however long ago that is.
    """
    before = min(now - TASK_SECONDS, now if seen_until is None else seen_until)
    old = {
        key
        for key, task in room.tasks.items()
        if task.status in ("completed", "cancelled")
        and (task.finished_at or now) < before
        and not task.awaits_merge
    }
    if old:
        unfinished = (task for task in room.tasks.values() if task.open or task.status == "failed")
        old -= {key_of(task.team, id) for task in unfinished for id in task.blocked_by}
    return old


def _stopped_long_ago(agent: Agent, now: float) -> bool:
    """An agent that the config names is part of the team even while it is stopped."""
    comes_and_goes = agent.template is not None or not agent.is_member
    return comes_and_goes and agent.status == "stopped" and 0 < agent.since < now - AGENT_SECONDS
