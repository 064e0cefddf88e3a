"""Look-ups that the room builds on demand, and keeps until the records behind them change."""

from collections.abc import Mapping

from controlroom.model.records import USER, Decision, Message, Task


class TaskIndex:
    """The tasks that are not finished with, oldest first. Agents and teams go by their keys."""

    def __init__(self, tasks: Mapping[str, Task], decisions: Mapping[str, Decision]) -> None:
        self.asking = {d.agent for d in decisions.values()}  # agents with an open decision
        self.undecided = {key for d in decisions.values() for key in d.blocks}  # tasks that one blocks
        self.under_way: dict[str | None, list[Task]] = {}  # by owner
        self.ready: dict[str | None, list[Task]] = {}  # by owner, in the order of hand-out
        self.unconfirmed: list[Task] = []  # only the user's go-ahead is missing
        self.unnoted: list[Task] = []  # never handed out, with outputs whose state is not yet journalled
        self.checking: list[Task] = []
        self.refused: list[Task] = []  # a completion was refused
        self.denied: list[Task] = []  # the user marked it complete, and its check failed
        self.stale_waiting: list[Task] = []  # blocked again, so their `waiting` is out of date
        self.failed: list[Task] = []
        self.changes: list[Task] = []  # completed, and in review or queued to land
        self.stranded: dict[str, list[Task]] = {}  # by the failed, cancelled or unreleased blocker
        self.owners: set[str | None] = set()
        self.delegated: dict[str, list[Task]] = {}  # by creator: open tasks that it does not own
        self.teams: set[str | None] = set()
        self.teams_with_spare_work: set[str | None] = set()  # a pending task with no owner
        reordered = False
        for key, task in tasks.items():
            status = task.status
            if task.merge and task.awaits_merge:
                self.changes.append(task)
            if status == "completed" or status == "cancelled" or task.archived:
                continue
            if status == "failed":
                self.failed.append(task)
                continue
            self.owners.add(task.owner)
            self.teams.add(task.team)
            if task.creator != task.owner:
                self.delegated.setdefault(task.creator, []).append(task)
            if task.checking:
                self.checking.append(task)
                if status == "pending":
                    continue
            elif task.marked_by == USER:
                self.denied.append(task)
            if task.tries:
                self.refused.append(task)
            if status == "in_progress":
                self.under_way.setdefault(task.owner, []).append(task)
                continue
            if task.noted != task.outputs and task.team is None and task.first_dispatched_at is None:
                self.unnoted.append(task)
            if task.owner is None:
                self.teams_with_spare_work.add(task.team)
            free = not task.blocked_by or self._check_blockers(tasks, task)
            if task.queued_behind:
                free = free and not any(tasks[id].unsettled for id in task.queued_behind)
            if free and task.confirm:
                self.unconfirmed.append(task)
            if free and not task.confirm and key not in self.undecided:
                self.ready.setdefault(task.owner, []).append(task)
                reordered = reordered or task.put_first_at is not None
            elif task.waiting:
                self.stale_waiting.append(task)
        if reordered:
            for ready in self.ready.values():
                ready.sort(key=lambda task: task.place)

    def _check_blockers(self, tasks: Mapping[str, Task], task: Task) -> bool:
        """Whether no blocker holds it. It is noted as stranded behind each ended blocker that does."""
        free = True
        for id in task.blocked_by:
            key = f"{task.team}/{id}" if task.team else id
            blocker = tasks.get(key)
            if blocker is None or (blocker.status == "completed" and blocker.released):
                continue
            free = False
            if blocker.status != "pending" and blocker.status != "in_progress":
                self.stranded.setdefault(key, []).append(task)
        return free


class MailIndex:
    """Who waits for whom, by the open messages. Each list is oldest first."""

    def __init__(self, messages: Mapping[str, Message]) -> None:
        self.unread: dict[str, list[Message]] = {}  # by recipient
        self.woken: dict[str, list[Message]] = {}  # the unread mail that starts a turn
        self.owing: dict[str, list[Message]] = {}  # by recipient: requests read but not answered
        self.awaiting: dict[str, set[str]] = {}  # the recipients of open requests, by sender
        for message in messages.values():
            if message.kind == "request":
                self.awaiting.setdefault(message.sender, set()).add(message.to)
            if message.state == "read":
                self.owing.setdefault(message.to, []).append(message)
                continue
            self.unread.setdefault(message.to, []).append(message)
            if message.state != "held":
                self.woken.setdefault(message.to, []).append(message)
