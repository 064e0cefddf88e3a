"""The moves in a task's life: to its owner, back to the list, and to its end. Each tells whom it concerns."""

import time
from dataclasses import dataclass, replace

from controlroom.hub.changes.hand_in import HandIn
from controlroom.hub.changes.rounds import REVISION
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.project import Project
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.files import TaskFiles
from controlroom.hub.tasks.takeover import account_of
from controlroom.model.records import HUB, USER, Task
from controlroom.model.room import Room
from controlroom.model.states import RoutedKind, TaskStatus
from controlroom.rules import wording
from controlroom.rules.authority import lead_of


@dataclass
class Handoff:
    store: Store
    project: Project
    outbox: Outbox
    files: TaskFiles
    hand_in: HandIn

    def begin(self, task: Task, owner: str, *, unassigned: bool = False) -> Task:
        """Puts a task in its owner's hands. An owner's worktree is on the task's branch by now."""
        now, first_time = time.time(), task.first_dispatched_at is None
        if unassigned or not self.store.room.agents[owner].worktree:
            task = replace(task, branch=None, into=None)
        remembers = owner == task.last_owner and not self.store.room.agents[owner].fresh
        task = replace(
            _afresh(task),
            handover="" if remembers else task.handover,
            last_owner=owner,
            status="in_progress",
            owner=owner,
            unassigned=unassigned,
            attempt=task.attempt + 1,
            first_dispatched_at=now if first_time else task.first_dispatched_at,
            dispatched_at=now,
            told_at=now,
        )
        task = self.files.note_outputs(task, late=not first_time)
        self.store.put(task)
        if task.users_note:
            self.pass_on_note(task, owner, task.users_note)
        return task

    def pass_on_note(self, task: Task, agent: str, note: str) -> None:
        """Sends what the user wrote about a task by their own channel, so it may hold no agent's text."""
        self.outbox.send(USER, agent, "answer", f"My note on task {task.id}: {note}", task=task.key)

    def brief(self, task: Task) -> str:
        files = self.files.inputs(task), self.files.outputs(task)
        command = self.project.config.checks.get(task.check, "") if task.check else ""
        revision = self.store.recall(REVISION.of(task.key)) or ""
        return wording.brief(task, self.store.room.blockers(task), *files, command, revision)

    def send_brief(self, task: Task) -> None:
        assert task.owner
        # Held, it rides along with the turn that the user's note starts, so the two are read together.
        kind: RoutedKind = "fyi" if task.users_note else "task"
        self.outbox.send(
            HUB, task.owner, kind, self.brief(task), summary=f"#{task.id} {task.subject}", task=task.key
        )

    def remind(self, task: Task, agent: str, text: str) -> None:
        """Wakes an agent about a task."""
        self.outbox.send(HUB, agent, "notice", text, task=task.key)

    def nudge(self, task: Task, agent: str) -> None:
        written = bool(task.outputs) and not self.files.faults(task)
        if task.status == "pending":
            task = self.store.update(task, written=written, told_at=time.time())
        else:
            task = self.store.update(task, written=written, nudged_at=time.time())
        self.remind(task, agent, wording.nudge(task, to_owner=agent == task.owner))

    def put_back(self, task: Task, *, by: str, why: str, owner: str | None) -> Task:
        """Makes a task pending again, and with it those that were begun on its result."""
        self._call_off(task, by, why)
        for later in self.store.room.dependents(task) if task.status == "completed" else ():
            if later.status == "in_progress" or later.checking:
                same_owner = None if later.unassigned else later.owner
                self.put_back(
                    later, by=by, why=f"waits for task {task.id}, which was opened again", owner=same_owner
                )
        task = replace(
            _afresh(self.store.room.tasks[task.key]),
            status="pending",
            owner=owner,
            unassigned=False,
            marked_by=None,
            handover=account_of(self.store, task),
        )
        self.store.put(task)
        return task

    def take_up_again(self, task: Task) -> Task:
        """Leaves a completed task with its owner, who has gone on working on it."""
        task = replace(_afresh(task), status="in_progress", marked_by=None)
        self.store.put(task)
        return task

    def finish(self, task: Task, status: TaskStatus, *, by: str, verified: bool = False) -> Task:
        """Ends one of the room's own tasks, and passes the news on. The hub ends one whose check passed."""
        room = self.store.room
        why = "was cancelled" if status == "cancelled" else f"was marked {status}"
        self._call_off(task, (task.marked_by or HUB) if by == HUB else by, why)
        dependents = [t for t in room.dependents(task) if t.open]
        if status == "completed":
            task = self.hand_in.take(room.tasks[task.key], check_passed=by == HUB)
            self.store.put(task)
        chain = task.on_done == "chain" if task.on_done else bool(dependents)
        # What comes after a change waits for it to land, even if it is added later.
        released = task.on_done == "chain" if task.merge else chain or not dependents
        task = self.store.update(
            task,
            status=status,
            verified=verified,
            released=status != "completed" or released,
            checking=False,
            waiting="",
            users_note="" if status == "completed" else task.users_note,
            finished_at=time.time(),
        )
        lead, coordinator = lead_of(room, task), room.with_role("coordinator")
        news = wording.outcome(task, self.files.outputs(task), dependents, lead)
        chained = status == "completed" and chain
        # Somebody who ends a task that they asked for learns the outcome from the call itself.
        if lead and lead != by and lead == task.reviewer:  # the request to review it wakes that one
            self.outbox.tell(lead, news, wake=False)
        elif lead and lead != by:
            self.outbox.tell(lead, news, wake=not chained and (status != "cancelled" or lead == task.creator))
        if chained and coordinator and coordinator.key not in (lead, by):
            self.outbox.tell(coordinator.key, news, wake=False)
        return task

    def cancel_chain(self, first: Task, *, by: str) -> list[Task]:
        """Cancels a task and all that is open after it, last first, so that none is reported as held up."""
        chain = {first.key: first}
        for task in (frontier := [first]):
            after = [t for t in self.store.room.dependents(task) if t.open and t.key not in chain]
            chain |= {t.key: t for t in after}
            frontier += after
        ended = [task for task in reversed(chain.values()) if task.open or task.status == "failed"]
        return [self.finish(task, "cancelled", by=by) for task in ended][::-1]

    def _call_off(self, task: Task, by: str, why: str) -> None:
        """Takes back the owner's unsent mail about a task under way, and stops it if it has begun."""
        if task.status != "in_progress":
            return
        unsent = [
            m
            for m in self.store.room.messages.values()
            if (m.task, m.to, m.state) == (task.key, task.owner, "queued") and not m.attempted_at
        ]
        kinds = [message.kind for message in unsent]
        begun = "task" not in kinds
        if not begun:  # what came before its brief calls off an earlier attempt, and still holds
            unsent = unsent[kinds.index("task") :]
        for message in unsent:
            self.store.update(message, state="failed", attempts=0, why=f"task {task.id} {why} first")
        owner = self.store.room.agents.get(task.owner or "")
        if owner and begun and owner.key != by:
            finished = task.checking and task.marked_by == owner.key
            # With mail on its way, it is about to be at work.
            stirring = owner.live and (owner.background or owner.key in self.store.room.mail_index.woken)
            busy = not finished and bool(stirring or owner.status in ("working", "waiting"))
            text = f"Task {wording.named(task)} {why}. Do no more work on it."
            self.outbox.send(HUB, owner.key, "notice" if busy else "fyi", text, task=task.key)


def _afresh(task: Task) -> Task:
    """Without all that came of its last time in an owner's hands."""
    return replace(
        task,
        waiting="",
        missing=[],
        written=False,
        checking=False,
        verified=False,
        released=True,
        tries=0,
        retries=0,
        nudged_at=None,
        owner_said=[],
        finished_at=None,
        commit=None,
        merge=None,
        merge_note="",
        hold=None,
        reviewer=None,
        approved_at=None,
    )


def holds_on_completion(room: Room, task: Task) -> list[str]:
    """What a task waits for, but for the choice about its tries: a completion that passes settles that."""
    return room.holds(task, except_for="tries")
