"""Whether an idle agent has good reason to be: what it waits for, and whether that can come."""

from collections.abc import Iterator, Set

from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.rules.authority import lead_of


def is_busy(room: Room, agent: Agent) -> bool:
    """Whether it is in the middle of something, or about to be."""
    if agent.status in ("starting", "working", "waiting") or agent.stopping:
        return True
    return agent.live and (bool(agent.background) or agent.key in room.mail_index.woken)


def expects_news(room: Room, agent: Agent) -> bool:
    """Whether something that is moving now will wake it. Agents that only wait in a circle will not."""
    if _is_occupied(room, agent) or has_busy_worker(room, agent):
        return True
    in_circle = False
    reached = [agent.key]
    for waiter in reached:  # grows as the search goes on
        waits = False
        for key in _next_to_act(room, waiter):
            waits = True
            other = room.agents.get(key or "")
            if other is None:
                return True
            if key == agent.key:
                in_circle = True
            if other.key in reached:
                continue
            if is_busy(room, other) or _is_occupied(room, other):
                return True
            reached.append(other.key)
        if not waits:  # it is that agent's turn, and the rules see to it
            return waiter != agent.key
    return not in_circle


def has_busy_worker(room: Room, agent: Agent) -> bool:
    return any(is_busy(room, child) for child in room.children(agent.key))


def may_put_off(room: Room, agent: Agent, asker: str) -> bool:
    """Whether it has a request, task, decision or background work outstanding, and so may answer later.

    If it in turn waits for the asker, work that is stuck behind the two of them does not count.
    """
    key = agent.key
    if any(key in (task.owner, task.marked_by) for task in room.task_index.checking):
        return True
    if any(child.team and child.status in ("working", "waiting") for child in room.children(key)):
        return True
    # The quick case: it waits for an agent that waits for nobody, so there is no circle to search for.
    if _awaits(room, agent, stuck=_waiters(room)):
        return True
    if key in _behind(room, asker):
        return _awaits(room, agent, stuck=_behind(room, key))
    return key in room.task_index.delegated or _awaits(room, agent, stuck={key})


def _waiters(room: Room) -> set[str]:
    return (room.task_index.delegated.keys() | room.mail_index.awaiting.keys()) & room.agents.keys()


def _behind(room: Room, key: str) -> set[str]:
    """An agent, and all who wait for it by a request or a task, directly or through others."""
    waits_for = {waiter: set(_next_to_act(room, waiter)) for waiter in _waiters(room)}
    found = [key]
    for name in found:  # grows as the search goes on
        found += [waiter for waiter, others in waits_for.items() if name in others and waiter not in found]
    return set(found)


def _awaits(room: Room, agent: Agent, stuck: Set[str]) -> bool:
    """Whether it waits for anything that can come while the agents in `stuck` do nothing."""
    return _is_occupied(room, agent) or any(other not in stuck for other in _next_to_act(room, agent.key))


def _is_occupied(room: Room, agent: Agent) -> bool:
    """Whether it has background work, a decision or unread mail."""
    mail = room.mail_index.woken.get(agent.key, ())
    return bool(agent.background) or agent.key in room.task_index.asking or any(m.kind != "fyi" for m in mail)


def _next_to_act(room: Room, key: str) -> Iterator[str | None]:
    """Who must act next on its requests, its delegated tasks and their blockers. None is the hub or user."""
    yield from room.mail_index.awaiting.get(key, ())
    if any(task.merge == "queued" and task.reviewer == key for task in room.task_index.changes):
        yield None
    tasks = list(room.task_index.delegated.get(key, ()))
    seen = {task.key for task in tasks}
    for task in tasks:
        if task.awaits_merge:
            yield task.reviewer if task.merge == "review" else None
        elif not task.open:
            yield lead_of(room, task)
        elif task.checking or task.key in room.task_index.undecided:
            yield None
        elif task.status != "pending" or not task.blocked_by:
            yield task.owner
        elif before := room.holders(task):
            tasks += [blocker for blocker in before if blocker.key not in seen]
            seen.update(blocker.key for blocker in before)
        else:
            yield task.owner
