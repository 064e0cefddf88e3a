"""What becomes of a change: it is approved, sent back, dropped or merged. Each tells whom it concerns."""

import time
from dataclasses import dataclass

from controlroom.errors import Refused
from controlroom.host import branches
from controlroom.hub.changes.rounds import LANDED_UNDER_LEADS, REVISION, Rounds
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.storage.store import Store
from controlroom.hub.tasks.handoff import Handoff
from controlroom.model.records import HUB, USER, Decision, Task
from controlroom.model.reviews import Verdict
from controlroom.rules import change_wording, reviews, wording
from controlroom.rules.authority import lead_of


@dataclass
class Verdicts:
    store: Store
    outbox: Outbox
    handoff: Handoff
    rounds: Rounds

    def task_of(self, decision: Decision) -> Task:
        """The task that a review is about, provided that its change is still the one on the card."""
        task = self.store.room.tasks.get(decision.task or "")
        if task is None or not reviews.is_about(decision, task):
            raise Refused(f"Decision {decision.id} is not the review of a change that waits")
        return task

    def give(self, task: Task, verdict: Verdict, note: str, *, by: str) -> None:
        self.rounds.replace_last(task, {**self.rounds.last(task), "note": note})
        if verdict == "merge":
            self.store.update(task, merge="queued", approved_at=time.time())
        elif verdict == "drop":
            self._drop(task, note, by)
        elif by == USER:
            comments = self.rounds.last(task)["comments"]
            task = self.store.update(task, users_note=change_wording.users_revision(note, comments))
            self.send_back(task, "You asked for a revision", change_wording.commented(comments))
        else:
            self.send_back(
                task, f"{by} asked for a revision", f"{by} reviewed it, and wants it revised:\n{note}"
            )

    def send_back(self, task: Task, why: str, brief: str) -> None:
        """Opens a task again for its owner. `why` is for the next round's card."""
        self.rounds.replace_last(task, {**self.rounds.last(task), "returned": why})
        self.store.remember(REVISION.of(task.key), brief)
        self.handoff.put_back(task, by=HUB, why="was sent back", owner=task.owner)

    def merged(self, task: Task) -> None:
        room = self.store.room
        dependents = [later for later in room.dependents(task) if later.open]
        released = task.released or task.on_done != "notify" or not dependents
        note = task.merge_note if task.hold == "sent" else ""
        task = self.store.update(task, merge="merged", hold=None, merge_note=note, released=released)
        if branches.is_ours(task.into):
            self.store.remember(
                LANDED_UNDER_LEADS, [*(self.store.recall(LANDED_UNDER_LEADS) or []), task.key]
            )
        lead, goes_on = lead_of(room, task), bool(dependents) and released
        news = change_wording.landed(task, self.rounds.last(task)["note"])
        for agent in dict.fromkeys([lead, task.reviewer]):
            if agent and agent in room.agents:
                waits = agent in (task.creator, task.reviewer) or not released
                text = f"{news} {wording.next_step(task, dependents, lead)}".strip()
                self.outbox.tell(agent, text, wake=waits and not goes_on)

    def _drop(self, task: Task, note: str, by: str) -> None:
        room = self.store.room
        dependents = [later for later in room.dependents(task) if later.open]
        # A task that was begun on it has to be able to finish, without it.
        built_upon = task.released and any(later.attempt for later in room.dependents(task))
        task = self.store.update(task, merge="dropped", released=built_upon)
        lead = lead_of(room, task)
        if lead and lead != by:
            news = f"{change_wording.dropped(task, by, note)} {wording.next_step(task, dependents, lead)}"
            self.outbox.tell(lead, news.strip(), wake=lead == task.creator or bool(dependents))
        for later in dependents:
            if later.status == "in_progress" and later.owner in room.agents and task.id in later.built_on:
                advice = change_wording.take_out(later, task, task.commit or "")
                self.handoff.remind(later, later.owner or "", advice)
