"""A worker's trouble goes to its lead first, and to the user only if that does not mend it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.model.states import Trouble
from controlroom.rules import routing
from controlroom.rules.actions import Action, ReportTrouble, Set
from controlroom.rules.alerts import AlertCause
from controlroom.rules.clock import Clock

TIMES = 3  # the same trouble this often within WINDOW is beyond the lead
WINDOW = 600  # seconds
LAUNCH = "launch"  # the evidence of an agent that is starting, or that died before it had
_FOLLOW_FROM_A_DEATH = ("owner_died", "mail_waiting")
_AGAIN: dict[Trouble, str] = {
    "death": "died",
    "stall": "stopped short of its task",
    "no_model": "could not get on with its model",
    "tool_loop": "repeated a failing call",
    "message_loop": "went round in messages",
}
_BEYOND_THE_LEAD = (
    "for the third time in ten minutes, so the user has been told. Leave it to them, or give its work to "
    "another agent."
)


def lead_first(
    room: Room, clock: Clock, causes: Sequence[AlertCause], *, complete: bool
) -> Iterator[Action | AlertCause]:
    """Gives back every cause, later for those that a lead gets first. `complete` is as for `reconcile`."""
    troubles: dict[tuple[str, Trouble], list[AlertCause]] = {}
    for cause in causes:
        if cause.trouble and cause.agent and cause.agent in room.agents:
            troubles.setdefault((cause.agent, cause.trouble), []).append(cause)

    with_lead: set[tuple[str | None, Trouble | None]] = set()
    for (key, trouble), found in troubles.items():
        agent = room.agents[key]
        advice = "\n".join(cause.for_lead for cause in found if cause.for_lead)
        lead = lead_to_wake(room, agent) if advice else None
        due = clock.lasted((trouble, key), min(cause.after for cause in found))
        if due and trouble not in agent.troubles:
            times = [*agent.troubled_at.get(trouble, []), clock.now][-TIMES:]
            if _too_often(room, times):
                advice = f"{agent.name} {_AGAIN[trouble]} {_BEYOND_THE_LEAD}"
            yield ReportTrouble(key, trouble, times, lead, advice)
        if lead and not needs_user(room, agent, trouble):
            with_lead.add((key, trouble))

    for cause in causes:
        if cause.code in _FOLLOW_FROM_A_DEATH and (cause.agent, "death") in with_lead:
            yield replace(cause, after=clock.patience)
        elif (cause.agent, cause.trouble) in with_lead:
            yield replace(cause, after=cause.after + clock.patience)
        else:
            yield cause

    for agent in room.agents.values():
        if agent.troubles and complete:
            lasting = [trouble for trouble in agent.troubles if (agent.key, trouble) in troubles]
            if lasting != agent.troubles:
                yield Set(agent, troubles=lasting)


def lead_to_wake(room: Room, agent: Agent) -> str | None:
    """The agent above it, if that one has the tools to mend it and can take a turn."""
    lead = room.agents.get(agent.parent or "")
    if lead is None or not room.info.up or not agent.is_supervised or agent.role != "worker":
        return None
    if not lead.is_member or lead.role == "main" or lead.error or routing.why_down(room, lead):
        return None
    return lead.key


def needs_user(room: Room, agent: Agent, trouble: Trouble) -> bool:
    """Whether the user is told at once, whatever the lead may do."""
    return keeps_recurring(room, agent, trouble) or (trouble == "death" and failed_to_start(agent))


def failed_to_start(agent: Agent) -> bool:
    return agent.status == "dead" and agent.evidence == LAUNCH


def keeps_recurring(room: Room, agent: Agent, trouble: Trouble) -> bool:
    """Whether the agent has this trouble now, for the third time in ten minutes."""
    return trouble in agent.troubles and _too_often(room, agent.troubled_at.get(trouble, []))


def _too_often(room: Room, times: Sequence[float]) -> bool:
    return len(times) == TIMES and room.age(times[0], times[-1]) <= WINDOW
