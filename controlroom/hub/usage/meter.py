"""Adding up the tokens and cost that drivers report, by day, agent and task."""

import time
from dataclasses import dataclass, field, replace

from controlroom.hub.storage.store import Store
from controlroom.hub.usage.accounts import account_of, lift_limit
from controlroom.model.records import Agent, Spending, Task
from controlroom.model.usage import day_of, limit_on, plus

PERIOD = 300  # seconds that one record of spending covers. Every time zone's midnight begins one


@dataclass(slots=True)
class _Turn:
    began_at: float
    task: str | None


@dataclass
class UsageMeter:
    store: Store
    _turns: dict[str, _Turn] = field(default_factory=dict, init=False)  # each agent's latest

    def turn_started(self, agent: Agent) -> None:
        tasks = self._under_way(agent)
        self._turns[agent.key] = _Turn(time.time(), tasks[-1].key if tasks else None)

    def turn_answered(self, agent: Agent) -> None:
        """A model that answers a turn which began after a limit was met shows that the limit is over."""
        account, turn = limit_on(self.store.room, agent), self._turns.get(agent.key)
        if account and turn and turn.began_at > account.limited_at:
            lift_limit(self.store, agent.cli)

    def add(self, agent: Agent, tokens: int, cost: float | None) -> None:
        if not agent.is_member or not (tokens or cost):
            return
        now, task = time.time(), self._task_in_hand(agent)
        start = now // PERIOD * PERIOD
        empty = Spending(time=start, agent=agent.key, cli=agent.cli, task=task.key if task else None)
        before = self.store.get("spending", empty.key)
        spending = before if isinstance(before, Spending) else empty
        self.store.put(replace(spending, tokens=spending.tokens + tokens, cost=plus(spending.cost, cost)))
        if task:
            self.store.update(task, tokens_used=(task.tokens_used or 0) + tokens, cost=plus(task.cost, cost))
        if cost:
            account, today = account_of(self.store, agent.cli), day_of(now)
            earlier = account.cost_that_day if account.day == today else 0
            self.store.put(replace(account, day=today, cost_that_day=round(earlier + cost, 6)))

    def _task_in_hand(self, agent: Agent) -> Task | None:
        """The last that it was told of. A turn's last reply counts, though its task has ended by then."""
        room = self.store.room
        turn = self._turns.setdefault(agent.key, _Turn(0.0, None))
        unread = {
            message.task for message in room.mail_index.woken.get(agent.key, ()) if message.kind == "task"
        }
        if begun := [task for task in self._under_way(agent) if task.key not in unread]:
            turn.task = begun[-1].key
        return room.tasks.get(turn.task or "")

    def _under_way(self, agent: Agent) -> list[Task]:
        tasks = self.store.room.task_index.under_way.get(agent.key, ())
        return sorted((task for task in tasks if task.team is None), key=lambda task: task.told_at or 0)
