"""Whether mail can get to an agent now."""

from controlroom.errors import Refused
from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.rules import routing


def require_reachable(room: Room, agent: Agent | None) -> Agent:
    if agent is None:
        raise Refused("The agent that this is for is gone")
    if why := routing.why_down(room, agent):
        raise Refused(f"{agent.name} cannot be reached: {why}")
    if not agent.is_member and "deliver" not in agent.can:
        raise Refused(f"{agent.name} cannot be reached from here")
    return agent
