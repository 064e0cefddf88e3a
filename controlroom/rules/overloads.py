"""Trying again, after a longer pause each time, when an overloaded provider ended an agent's turn."""

from collections.abc import Iterator

from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.model.usage import limit_on
from controlroom.rules.actions import GoOn
from controlroom.rules.clock import Clock

TEMPORARY_ERRORS = ("rate_limit", "server_error", "overloaded")
LONGEST_BACK_OFF = 900  # seconds


def back_off(clock: Clock, retries: int) -> float:
    return float(min(clock.patience / 2 * 2 ** min(retries, 20), LONGEST_BACK_OFF))


def is_retried(room: Room, agent: Agent) -> bool:
    """Whether an overload ended its last turn, and it is ours to tell it to continue."""
    return agent.error in TEMPORARY_ERRORS and agent.is_member and room.info.up


def retry_agents_without_tasks(room: Room, clock: Clock) -> Iterator[GoOn]:
    """An owner is told to continue with its tasks instead, as those are followed up."""
    for key, agent in room.agents.items():
        if not is_retried(room, agent) or agent.status != "idle" or agent.stopping:
            continue
        if key in room.mail_index.woken or limit_on(room, agent):
            continue
        tasks = room.task_index.under_way.get(key, ())
        if any(task.team is None and not task.checking for task in tasks):
            continue
        if clock.past(agent.since, back_off(clock, agent.retries)):
            yield GoOn(key)
