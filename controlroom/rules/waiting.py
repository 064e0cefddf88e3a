"""Whether an idle agent has good reason to be: what it waits for, and whether that can come."""

from collections.abc import Iterator, Set

from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.rules.authority import lead_of


def is_busy(room: Room, agent: Agent) -> bool:
    """Whether it is in the middle of something, or about to be."""
    if agent.status in ("starting", "working", "waiting") or agent.stopping:
        return True
    return agent.live and (bool(agent.background) or agent.key in room.ties.woken)


def expects_news(room: Room, agent: Agent) -> bool:
    """Whether something that is moving now will wake it. Agents that only wait in a circle will not."""
    if _is_occupied(room, agent) or has_busy_worker(room, agent):
        return True
    circle = False
    for waiter in (found := [agent.key]):
        waits = False
        for key in _next_to_act(room, waiter):
            other, waits = room.agents.get(key or ""), True
            circle |= key == agent.key
            if other is None or (
                other.key not in found and (is_busy(room, other) or _is_occupied(room, other))
            ):
                return True
            found += [other.key] * (other.key not in found)
        if not waits:  # it is that agent's turn, and the rules see to it
            return waiter != agent.key
    return not circle


def has_busy_worker(room: Room, agent: Agent) -> bool:
    return any(is_busy(room, child) for child in room.children(agent.key))


def may_put_off(room: Room, agent: Agent, asker: str) -> bool:
    """Whether it has a request, task, decision or background work outstanding, and so may answer later.

    Where it waits for the asker in turn, what is held up behind the two of them is no excuse.
    """
    key = agent.key
    if any(key in (task.owner, task.marked_by) for task in room.board.checking) or any(
        child.team and child.status in ("working", "waiting") for child in room.children(key)
    ):
        return True
    # One who waits for nobody is in no circle, which spares the search in a room that is moving.
    if _awaits(room, agent, stuck=_waiters(room)):
        return True
    if key in _behind(room, asker):
        return _awaits(room, agent, stuck=_behind(room, key))
    return key in room.board.delegated or _awaits(room, agent, stuck={key})


def _waiters(room: Room) -> set[str]:
    return (room.board.delegated.keys() | room.ties.awaiting.keys()) & room.agents.keys()


def _behind(room: Room, key: str) -> set[str]:
    """An agent, and all who wait for it by a request or a task, directly or through others."""
    waits_for = {waiter: set(_next_to_act(room, waiter)) for waiter in _waiters(room)}
    for name in (found := [key]):
        found += [waiter for waiter, others in waits_for.items() if name in others and waiter not in found]
    return set(found)


def _awaits(room: Room, agent: Agent, stuck: Set[str]) -> bool:
    """Whether it waits for anything that can come while the agents in `stuck` do nothing."""
    return _is_occupied(room, agent) or any(other not in stuck for other in _next_to_act(room, agent.key))


def _is_occupied(room: Room, agent: Agent) -> bool:
    """Whether it has background work, a decision or unread mail."""
    mail = room.ties.woken.get(agent.key, ())
    return bool(agent.background) or agent.key in room.board.asking or any(m.kind != "fyi" for m in mail)


def _next_to_act(room: Room, key: str) -> Iterator[str | None]:
    """Whom its requests, the tasks that it set and their blockers are up to. None is the hub or the user."""
    yield from room.ties.awaiting.get(key, ())
    tasks = list(room.board.delegated.get(key, ()))
    seen = {task.key for task in tasks}
    for task in tasks:
        if not task.open:
            yield lead_of(room, task)
        elif task.checking or task.key in room.board.undecided:
            yield None
        elif task.status == "pending" and task.blocked_by and (before := room.holders(task)):
            tasks += [blocker for blocker in before if blocker.key not in seen]
            seen.update(blocker.key for blocker in before)
        else:
            yield task.owner
