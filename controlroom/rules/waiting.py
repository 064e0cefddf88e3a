"""Whether an idle agent has good reason to be: what it waits for, and whether that can come."""

from collections.abc import Set

from controlroom.model.records import Agent
from controlroom.model.room import Room
from controlroom.rules.authority import lead_of


def is_busy(room: Room, agent: Agent) -> bool:
    """Whether it is in the middle of something, or about to be."""
    if agent.status in ("starting", "working", "waiting") or agent.stopping:
        return True
    return agent.live and (bool(agent.background) or agent.key in room.ties.woken)


def expects_news(room: Room, agent: Agent) -> bool:
    """Whether something that is moving now will wake it."""
    return _awaits(room, agent, stuck={agent.key}) or has_busy_worker(room, agent)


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
    if key in _behind(room, asker):
        return _awaits(room, agent, stuck=_behind(room, key))
    return key in room.board.delegated or _awaits(room, agent, stuck={key})


def _behind(room: Room, key: str) -> set[str]:
    """An agent, and all who wait for it by a request or a task, directly or through others."""
    waits_for = {creator: {task.owner for task in tasks} for creator, tasks in room.board.delegated.items()}
    for sender, recipients in room.ties.awaiting.items():
        waits_for.setdefault(sender, set()).update(recipients)
    for name in (found := [key]):
        found += [waiter for waiter, others in waits_for.items() if name in others and waiter not in found]
    return set(found)


def _awaits(room: Room, agent: Agent, stuck: Set[str]) -> bool:
    """Whether it waits for anything that can come while the agents in `stuck` do nothing."""
    key = agent.key
    return (
        bool(agent.background)
        or key in room.board.asking
        or bool(room.ties.awaiting.get(key, set()) - stuck)
        or any(m.kind != "fyi" for m in room.ties.woken.get(key, ()))
        or _tasks_move(room, key, stuck)
    )


def _tasks_move(room: Room, creator: str, stuck: Set[str]) -> bool:
    """Whether a task that it set, or one that those come after, is up to somebody who can act."""
    tasks, seen = list(room.board.delegated.get(creator, ())), set[str]()
    for task in tasks:
        if not task.open:
            if lead_of(room, task) not in stuck:
                return True
        elif task.status == "pending" and (before := room.holders(task)):
            tasks += [blocker for blocker in before if blocker.key not in seen]
            seen.update(blocker.key for blocker in before)
        elif task.owner not in stuck or task.checking:
            return True
    return False
